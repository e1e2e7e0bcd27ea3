"""Compares what a benchmark has measured with its targets."""

# A name, the measured value, and the most that it may be.
Target = tuple[str, float, float]


def report(targets: list[Target]) -> int:
    """Prints each target, and returns the benchmark's exit code."""
    print()
    for name, value, ceiling in targets:
        print(f"{name:<36}{value:>9.2f}   at most {ceiling:<8.4g}{'ok' if value <= ceiling else 'MISSED'}")
    return int(any(value > ceiling for _, value, ceiling in targets))
