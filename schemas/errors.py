"""Errors that a user can act on. The command line prints them without a traceback."""


class PronounRepairError(Exception):
    """The message names the file or value, the cause and the cure."""


class InputError(PronounRepairError, ValueError):
    """A file, column or setting can't be used."""


class ModelError(PronounRepairError):
    """A pack, encoder, parser or language model can't be found or loaded."""


class JudgeError(ModelError):
    """A language model gave no usable answer. Those that it did give are kept."""
