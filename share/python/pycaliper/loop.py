"""A loop and its iterations, for loop-report and timeseries."""

from ._library import encode, library


class Loop:
    """The loop begins as the object is made."""

    def __init__(self, name: str) -> None:
        library.ranktap_begin_loop(encode(name))

    def start_iteration(self, number: int) -> None:
        library.ranktap_begin_iteration(number)

    def end_iteration(self) -> None:
        library.ranktap_end_iteration()

    def end(self) -> None:
        library.ranktap_end_loop()
