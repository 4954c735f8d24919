"""Every public name of the C++ headers is used by a program in examples/."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
HEADERS = sorted((ROOT / "include" / "eigenscape").iterdir())
ADAPTERS = {"cuda.hpp": "on_gpu.cpp", "eigen.hpp": "with_eigen.cpp", "mpi.hpp": "on_mpi.cpp"}
KEYWORDS = {
    *("auto", "bool", "class", "concept", "const", "constexpr", "double", "enum", "explicit"),
    *("inline", "int", "namespace", "operator", "public", "static", "struct", "using", "void"),
}


def without_comments(text):
    return re.sub(r'//.*|#.*|"[^"\n]*"', "", text)


def declared(text):
    """What is left of a header without its private parts, parameters, bodies and defaults."""
    code = re.sub(r"\(\*(\w+)\)", r" \1", without_comments(text))
    heads = "".join(re.findall(r"template <.*", code))
    parameters = set(re.findall(r"(?:class|Scalar|SparseIndex|floating_point|T>) (\w+)", heads))
    for pattern, replacement in (
        (r"std::function<[^;=]*> ", ""),
        (r"namespace (eigenscape::)?detail \{.*?\n\}(?!;)", ""),
        (r"\n private:.*?\n\}", "}"),
        (r"\n *(template <|requires )[^\n]*", ""),
        (r"= detail::\w+", ""),
        # A member whose declaration names a type of `detail` is not public.
        (r"\n[^\n]*detail::.*?[;}](?=\n)", ""),
        # From the inside out, parentheses become @ and the braces after them are dropped.
        (r"\([^()]*\)", "@"),
        (r"(@[^;{}]*\{[^{}]*)\{[^{}]*\}", r"\1"),
        (r"@[^;{}]*\{[^{}]*\}", ";"),
        (r"=[^;]*;", ";"),
        (r"\[\[\w+\]\]|\b(std|Eigen|typename \w+)(::\w+)+", ""),
    ):
        count = 1
        while count:
            code, count = re.subn(pattern, replacement, code, flags=re.DOTALL)
    return set(re.findall(r"\b[A-Za-z]\w*", code)) - KEYWORDS - parameters


def test_the_names_are_found():
    header = """
namespace eigenscape {
namespace detail {
struct Hidden {
};
}
enum class Colour { red, green };
template <Scalar T>
struct Thing {
  std::function<void(int unnamed)> poll = {};  ///< A comment.
  void (*pointer)(char* job) = nullptr;
  double p = detail::unknown;
  [[nodiscard]] const detail::Hidden* hidden() const { return {}; }
  [[nodiscard]] bool ok(Order order = {}) const {
    if (local) { return {other}; }
  }
  int last = 0;

 private:
  int secret_;
};
}
"""
    names = {"eigenscape", "Colour", "red", "green", "Thing", "poll", "pointer", "p", "ok", "last"}
    assert declared(header) == names


@pytest.mark.parametrize("header", HEADERS, ids=lambda header: header.name)
def test_a_program_uses_every_name(header):
    programs = ["every_name.cpp", *filter(None, [ADAPTERS.get(header.name)])]
    code = "".join(without_comments((ROOT / "examples" / name).read_text()) for name in programs)
    assert declared(header.read_text()) - set(re.findall(r"\w+", code)) == set()
