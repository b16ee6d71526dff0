"""Closed classes of English words that several rules share. All are lower case."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


CLITICS = word_set("s re m ve d ll")
NEGATIONS = word_set("n't nt not")
BE = word_set("am is are was were be been being 'm 's 're m s re")
HAVE = word_set("have has had having 've ve")
DO = word_set("do does did")
# The tokenizer cuts "can't", "won't", "shan't" and "ain't" before the n.
MODALS = word_set("can ca could may might must shall sha should will wo would ought 'd 'll d ll")
FINITE_AUXILIARIES = (BE | HAVE | DO | MODALS | {"ai"}) - {"be", "been", "being", "having"}

RUN_TOGETHER = word_set("wanna dunno gonna gotta gon")

COORDINATORS = word_set("and but or nor yet & plus n")
SUBORDINATORS = word_set(
    "if when whenever while because although though unless whether whereas where wherever why how"
)
WH_WORDS = word_set("what who whom which where when why how")
ARTICLES = word_set("a an the")
DETERMINERS = ARTICLES | word_set("my your his its our their some any no this these those another")
OBJECT_FORMS = word_set("me him us them myself yourself himself herself ourselves themselves")

# Those that stand between a subject and its verb, whatever the tagger takes them for.
ADVERBS = NEGATIONS | word_set(
    """actually almost already also always ever just kinda never often only rarely really seldom
    sometimes sorta still then usually"""
)

SPEECH_VERBS = word_set(
    """say said says saying tell told tells ask asked asks add added adds reply replied replies
    answer answered answers shout shouted shouts cry cried cries whisper whispered whispers write
    wrote writes think thought thinks yell yelled yells scream screamed explain explained explains
    declare declared declares tweeted continued muttered recalled recalls insisted announced"""
)
