"""Every error that objnet_rs raises on purpose."""


class ObjnetError(Exception):
    """The base of them all. The message is one line, fit to show to a user."""


class InputError(ObjnetError, ValueError):
    """An argument or option has the wrong type, shape or range."""


class PictureError(InputError):
    """A picture is missing or cannot be read."""


class ResultError(ObjnetError):
    """A saved result is missing, damaged, or from a newer release."""


class OutputError(ObjnetError):
    """An output cannot be written, or would replace a file that is not ours."""


class TaskError(ObjnetError):
    """A cluster or process pool is unusable, or a task killed its worker."""
