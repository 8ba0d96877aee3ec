import tracemalloc


def peak_of(work, *arguments):
    """The most bytes that the call had allocated at one time."""
    tracemalloc.start()
    try:
        work(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
