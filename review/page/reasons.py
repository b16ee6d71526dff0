"""The reasons of docs/reference/rewriter.md, in words for someone who has not read it."""

REASONS = {
    "model": "The model was sure enough",
    "cast": "The cast file says so",
    "agreement": "The sentence disagreed with itself",
    "cast_guess": "It may mean this person of the cast",
    "low_confidence": "The model was not sure enough",
    "lm_filter": "The new sentence reads much worse",
    "against_cast": "The cast file says otherwise",
    "not_referring": "The word is part of a name or set phrase, or refers to nothing",
    "merges_referents": "Two different people would become one",
    "number_clash": "Singular and plural would clash",
    "gender_clash": "The sentence itself gives another gender",
    "thing_clash": "A thing would become a person",
    "bound_elsewhere": "The word belongs to something that can’t change",
    "no_such_form": "The new pronoun has no such form",
    "no_verb": "Its verb was not found",
    "unclear_agreement": "It is unclear which verbs must change with it",
    "markup_in_word": "A tag lies inside a word that must change",
    "overlaps_edit": "A surer edit changes the same words",
    "sentence_too_long": "The sentence runs over too many lines",
    "rejected": "A reviewer rejected it",
}
