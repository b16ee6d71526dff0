"""The "it" that stands for nothing: "it is raining", "it is hard to say", "take it easy"."""

from .inflection import lemma
from .lexicon import BE, word_set
from .syntax import AUX_DEPS, SUBJECT_DEPS, Word

_WEATHER_VERBS = word_set("rain snow drizzle hail sleet thunder pour freeze")
_SURROUNDINGS = word_set(
    """sunny cloudy rainy snowy windy foggy stormy humid muggy chilly freezing hot cold warm dark
    late early raining snowing time o'clock noon midnight morning afternoon evening night day
    today tomorrow weekend spring summer autumn fall winter monday tuesday wednesday thursday
    friday saturday sunday january february march april may june july august september october
    november december christmas birthday turn while ages degrees pm p.m. a.m. past weather"""
)
_DURATIONS = word_set("minute minutes hour hours day days week weeks month months year years long")
_DISTANCES = word_set("miles kilometers kilometres far walk drive ride")
_EFFORTS = word_set("time while ages forever effort courage patience practice lot money two")
_PHASES = word_set("go start begin stop seem keep continue use have suppose")
_LINKING = word_set("be become seem appear look sound feel get remain prove")
_RAISING = word_set("seem appear look sound feel happen turn follow occur transpire")
_REPORTING = word_set(
    """said believed thought known reported rumored rumoured expected assumed estimated hoped
    considered understood supposed presumed agreed decided announced recorded noted suggested
    argued claimed alleged stated written told found discovered revealed shown confirmed"""
)
_EVALUATING = word_set(
    """take cost help hurt pay matter make surprise bother amaze sadden annoy worry strike
    suck pain kill scare upset please shock mean"""
)
# After these, an infinitive belongs to the subject: "it is ready to go".
_CONTROL = word_set(
    "able unable ready likely unlikely about sure certain bound due first last only one"
)
_FEELINGS = word_set(
    """glad happy afraid sorry aware proud eager willing surprised pleased worried confident angry
    grateful thankful excited convinced determined reluctant anxious ashamed"""
)
_TOUGH = word_set("easy hard difficult fun simple safe comfortable tough impossible nice expensive")
_SELF_SUFFICIENT = word_set("say tell know work live go sleep walk breathe travel swim decide")
_AMBIENCE = word_set("nice cool fine beautiful quiet noisy bright")
_QUESTIONS = word_set("if whether what why how when where")
_JUDGING = word_set("find make think consider believe deem feel")
_IDIOM_VERBS = word_set("do damn dammit darn forget")
_IDIOMS = word_set(
    """take_it_easy take_it_from see_to_it call_it_a cut_it_out knock_it_off hit_it_off
    get_it_over give_it_a keep_it_up has_it_that as_it_were as_it_happens as_it_turns
    it_comes_to it_all_depends"""
)


def is_surely_dummy(it: Word) -> bool:
    """In an idiom or of the weather. The other tests guess, and a judge may know better."""
    return _in_idiom(it) or (it.dep in SUBJECT_DEPS and lemma(it.head) in _WEATHER_VERBS)


def _in_idiom(it: Word) -> bool:
    return any(word.ahead(3).replace(" ", "_") in _IDIOMS for word in (it, it.prev, it.prev.prev))


def is_dummy(it: Word, is_subject: bool) -> bool:
    if _in_idiom(it):
        return it.ahead(3) != "it comes to" or it.prev.low in ("when", "if")
    if is_subject or (it.dep in SUBJECT_DEPS and lemma(it.head) in _WEATHER_VERBS):
        return _is_dummy_subject(it)
    return _is_dummy_object(it)


def _is_dummy_subject(it: Word) -> bool:
    verb = it.head if it.dep in (*SUBJECT_DEPS, "attr") else it.next.clause
    # "It is going to rain", "it seems to be hard to say".
    while (inner := verb.child("xcomp")) and lemma(verb) in _PHASES:
        verb = inner
    if _acts_further(verb):
        return False
    base = "be" if verb.low in BE else lemma(verb)
    if base in _WEATHER_VERBS and not verb.child("dobj"):
        return True
    if base == "matter" or (base == "depend" and verb.next.next.tag != "PRP$"):
        return True
    if base == "go":
        return it.prev.prev.low == "how" or verb.next.ahead(2) == "without saying"
    if verb.low in _REPORTING:
        return _has_clause(verb) or verb.next.low == "that" or verb.dep == "parataxis"
    predicate = next((word for word in verb.all("acomp", "attr", "oprd") if word is not it), None)
    if base in _RAISING and not predicate:
        like_clause = verb.next.low == "like" and (
            verb.next.dep == "mark" or verb.next.next.low in _WEATHER_VERBS
        )
        aside = base in ("seem", "appear") and verb.next.is_break
        return like_clause or aside or _has_clause(verb) or verb.next.low in ("as", "that", "so")
    if base in _LINKING:
        return _is_dummy_copula(verb, predicate)
    if base in _EVALUATING:
        if base == "take":
            return any(word.low in _DURATIONS | _EFFORTS for word in verb.all("dobj", "npadvmod"))
        if base == "help":
            return verb.next.low in ("to", "if", "that")
        if base == "make" and verb.child("ccomp"):
            return _has_infinitive(verb.child("ccomp"))
        return _has_infinitive(verb) or (base != "mean" and _has_clause(verb))
    return False


def _acts_further(verb: Word) -> bool:
    """In "it was late and missed its train", something is there to have a train."""
    return any(
        word.low in ("its", "itself") and other in word.ancestors()
        for other in verb.all("conj")
        if not other.subject
        for word in other.following()
    )


def _is_dummy_copula(verb: Word, predicate: Word | None) -> bool:
    after = verb.past_adverbs()
    after = after.past_adverbs() if after.low == "it" else after
    if after.low == "because" or (after.low in ("that", "like", "as") and after.dep == "mark"):
        return True
    if predicate is None:
        setting = any(
            word.low in _SURROUNDINGS | _DURATIONS for word in verb.all("advmod", "npadvmod")
        )
        return setting or after.ahead(2) == "up to" or (_has_clause(verb) and after.tag == "IN")
    return _tells_time_or_weather(verb, predicate) or _postpones_subject(verb, predicate)


def _tells_time_or_weather(verb: Word, predicate: Word) -> bool:
    if predicate.low in ("late", "early") and predicate.next.low == "for":
        return predicate.prev.low == "too"
    if predicate.low in _SURROUNDINGS | _DURATIONS | _DISTANCES or predicate.tag == "CD":
        return True
    placed = any(word.low in ("outside", "here", "today") for word in verb.children)
    return placed and predicate.low in _AMBIENCE


def _postpones_subject(verb: Word, predicate: Word) -> bool:
    after = predicate.next
    if predicate.low in _FEELINGS:
        return False
    # A cleft, or the "it" that presents a person: "it was Ken who left", "it's me".
    if predicate.tag == "PRP" or (predicate.tag == "NNP" and after.low in ("who", "that")):
        return True
    if (
        predicate.low in ("use", "wonder", "pity", "shame")
        or _has_clause(verb)
        or _has_clause(predicate)
    ):
        return True
    if after.low == "that" and after.dep == "mark":
        return True
    if predicate.low in _CONTROL:
        return False
    if predicate.tag.startswith("JJ") and (after.low in _QUESTIONS or after.tag == "VBG"):
        return True
    for host in (verb, predicate):
        for infinitive in host.all("xcomp", "advcl", "relcl", "acl", "ccomp"):
            if any(aux.low == "to" for aux in infinitive.all(*AUX_DEPS)):
                return not _lacks_object(infinitive, predicate)
    return False


def _lacks_object(infinitive: Word, predicate: Word) -> bool:
    """In "it is easy to use", "it" is the thing used."""
    if predicate.is_noun:
        return infinitive.dep == "relcl" and predicate.low in ("place", "thing", "way", "book")
    ends = infinitive.next.is_break or infinitive.next.low in ("and", "but")
    tough = predicate.low in _TOUGH or predicate.prev.low == "too"
    return ends and tough and infinitive.low not in _SELF_SUFFICIENT


def _is_dummy_object(it: Word) -> bool:
    verb = lemma(it.prev)
    if verb in _IDIOM_VERBS or it.prev.low == "worth":
        return True
    if it.prev.prev.ahead(2) in ("that 's", "that is", "this is", "n't help", "not help"):
        return True
    ends = it.next.is_break
    if verb == "make" and (ends or it.next.low in ("to", "in", "on", "home", "through", "back")):
        return True
    if verb in ("get", "mean") and ends:
        return True
    if verb in ("appreciate", "like", "love", "hate") and it.next.low in (
        "if",
        "when",
        "that",
        "here",
    ):
        return True
    if verb in _JUDGING:
        after = it.past_adverbs()
        if after.tag.startswith("JJ") or after.low == "a":
            return any(word.low in ("to", "that", "for") for word in after.following())
    return False


def _has_clause(word: Word) -> bool:
    return any(
        clause.index > word.index and clause.subject and clause.subject.prev.text != ","
        for clause in word.all("ccomp", "csubj")
    )


def _has_infinitive(verb: Word) -> bool:
    hosts = (verb, *verb.all("dobj"))
    return any(
        aux.low == "to"
        for host in hosts
        for clause in host.all("xcomp", "advcl", "relcl", "acl")
        for aux in clause.all(*AUX_DEPS)
    )
