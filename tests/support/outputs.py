"""Made-up tool output."""


def source(name="cart", lines=60):
    return "".join(
        f"{name}_price_{number} = compute_total(items, {number})\n" for number in range(lines)
    )


def numbered(text, first=1):
    return "\n".join(f"{number}\t{line}" for number, line in enumerate(text.splitlines(), first))


def passing_tests(count=40):
    return "".join(f"tests/test_cart.py::test_case_{n} PASSED [{n:3}%]\n" for n in range(count))
