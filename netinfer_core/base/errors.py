"""The one error that users are meant to see."""

from collections.abc import Sequence


class NetinferError(ValueError):
    """Something the user can put right. The message gives the cause and what to change.

    `setting` names the setting at fault, as a dotted path, and `choices` the values that would
    settle an ambiguity, so that a page can ask and a command can name its option.
    """

    def __init__(self, message: str, setting: str | None = None, choices: Sequence[str] = ()):
        super().__init__(message)
        self.setting = setting
        self.choices = tuple(choices)
