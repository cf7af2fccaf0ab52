"""Is copied into a folder of packages, since ranktap remembers the lines of functions there."""


def decorated(function):
    def _wrapper():
        function()

    return _wrapper


@decorated
def take_turns():
    for _ in range(36):
        sum(range(400_000))  # line: short
        sum(range(1_200_000))  # line: long


def select():
    """It computes, though it has the name of a system call that waits."""
    sum(range(20_000_000))
