"""LaTeX formulas, as they are read out."""

import re
from dataclasses import dataclass
from functools import cache

from sonant.speech.text.symbols import SYMBOL_NAMES, symbol_name
from sonant.speech.text.wordlists import table, word_set

_MAX_DEPTH = 24  # deeper groups are read flat
_SYMBOLS = table(
    """times cdot ast=×; div=÷; pm=±; mp=∓; le leq leqslant=≤; ge geq geqslant=≥; ne neq=≠; lt=<; gt=>; ll=≪
    gg=≫; approx simeq cong=≈; sim=~; equiv=≡; infty=∞; to rightarrow longrightarrow mapsto=→
    Rightarrow implies=⇒; iff Leftrightarrow=⇔; leftarrow=←; leftrightarrow rightleftharpoons=↔; in=∈; notin=∉
    partial=∂; nabla=∇; propto=∝; cup=∪; cap=∩; subset subseteq=⊂; emptyset varnothing=∅; forall=∀; exists=∃
    therefore=∴; perp=⊥; parallel=∥; angle=∠; land wedge=∧; lor vee=∨; neg lnot not=¬; degree=°; nless=≮
    ngtr=≯; nleq nleqslant=≰; ngeq ngeqslant=≱; lesssim=≲; gtrsim=≳; nmid=∤; nexists=∄; nsubseteq=⊈; ncong=≇
    nparallel=∦"""
)
_WORDS = table(
    """sin=sine; cos=cosine; tan=tangent; cot=cotangent; sec=secant; csc=cosecant; arcsin=arc sine
    arccos=arc cosine; arctan=arc tangent; ln=natural log; log=log; exp=exponential; det=determinant; max=max
    min=min; gcd=G C D; mod bmod pmod=mod; dots ldots cdots=and so on; hbar=H bar; ell=L; mid=given
    setminus=without; circ=composed with; prime=prime; lfloor=the floor of; lceil=the ceiling of"""
)
_GREEK = word_set(
    """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi
    chi psi omega"""
)
_LARGE = table("sum=the sum; prod=the product; int oint iint=the integral; lim=the limit")
_ACCENTS = table("bar overline=bar; hat widehat=hat; tilde=tilde; dot=dot; ddot=double dot")
_SILENT = re.compile(
    r"left|right|[Bb]igg?[lr]?|\w+style|(?:no)?limits|math\w+|boldsymbol|bm|boxed|underline|text\w*|hline|ce"
    r"|nonumber|operatorname|[lr]angle|rfloor|rceil|\w+brace"
)
_LEXEME = r"""
    \\(?:text(?!color|style)\w*+|mathrm|operatorname|mbox)\s?\{[^{}\\^_]*+(?:\^[23])?\}
    | \\(?:begin\{array\}|begin|end|label|tag|[hv]space|(?:text)?color|phantom)\{[^{}]*+\}
    | \d++\.\d*+\\(?:overline|bar)\{\d++\}
    | \\[dt]?frac\d\d | \\[A-Za-z]++ | (?:\\\$)?\d++(?:(?:\.|\{,\}|,(?=\d{3}(?!\d)))\d++)*+ | \\. | [<>!]=
    | [A-Za-z]++ | [^\s&~]"""
_ARGUMENT = r"\{(?:[^{}\n]|\{[^{}\n]{0,80}+\}){0,200}+\}"
# What is surely LaTeX, even with no dollars around it.
COMMAND = (
    rf"(?<![\w:\\.])\\(?:(?:[dt]?frac|sqrt|boxed|text(?:bf|it)?)(?:{_ARGUMENT}){{1,2}}"
    r"|(?:times|cdot|div|pm|[lgn]eq|approx|infty|rightarrow|alpha|beta|theta|pi|sigma|Delta)\b(?!\\))"
    r"|(?<![\w|])\|(?![ ])(?:[-+\d. ]|[a-z](?![a-z])){1,20}+(?<![ ])\|(?![\w|])(?<!-\|)"  # |x + 5|
)


@dataclass(frozen=True, slots=True)
class Term:
    """One term of a formula. `sign` is its name or letter; without one, `text` is read as prose."""

    text: str
    sign: str = ""


_COMMA = Term(",")


def terms(formula: str) -> list[Term]:
    found = _Reader(formula).sequence("", 0)
    while found and found[-1] == _COMMA:
        found.pop()
    return found


@cache
def _lexeme() -> re.Pattern[str]:
    return re.compile(_LEXEME, re.VERBOSE)


def _named(name: str) -> list[Term]:
    return [Term(name, name)] if name else []


def _set_off(group: list[Term]) -> list[Term]:
    """A breath shows where a group of several terms ends."""
    return [*group, _COMMA] if len(group) > 2 else group


def _fraction(top: list[Term], bottom: list[Term]) -> list[Term]:
    written = "/".join(term.text for term in top + bottom)
    if (
        top
        and bottom
        and re.fullmatch(r"\d/(?:[2-9]|10)", written)
        and 0 < int(top[0].text) < int(bottom[0].text)
    ):
        return [Term(written, written)]
    return [*_set_off(top), *_named("over"), *_set_off(bottom)]


class _Reader:
    def __init__(self, formula: str) -> None:
        self._ahead: list[str] = _lexeme().findall(formula)[::-1]
        self._last = ""
        self._is_in_bars = False

    def sequence(self, closer: str, depth: int) -> list[Term]:
        found = []
        while self._ahead and not self._takes(closer):
            found += self._next(depth)
        return found

    def _takes(self, lexeme: str) -> bool:
        if self._ahead[-1:] != [lexeme]:
            return False
        self._last = self._ahead.pop()
        return True

    def _next(self, depth: int) -> list[Term]:
        if not self._ahead:
            return []
        before, lexeme = self._last, self._ahead.pop()
        self._last = before if lexeme in ("\\left", "\\right") else lexeme
        if lexeme.isascii() and lexeme.isalpha():
            return self._letters(lexeme, before)
        if repeating := re.fullmatch(r"([\d.]+)\\\w+\{(\d+)\}", lexeme):
            return [Term(repeating[1] + repeating[2]), *_named("repeating")]
        if lexeme.lstrip("\\$")[:1].isdigit():
            number = lexeme.replace("{,}", ",").lstrip("\\")
            return [Term(number, number if number.isdigit() else "")]
        if depth < _MAX_DEPTH and (group := self._group(lexeme, depth + 1)) is not None:
            return group
        return self._command(lexeme[1:]) if lexeme[0] == "\\" else self._mark(lexeme, before)

    def _group(self, lexeme: str, depth: int) -> list[Term] | None:
        """Read a group, or a command that takes arguments. Returns None for any other lexeme."""
        name = lexeme[1:]
        if lexeme == "{":
            return self.sequence("}", depth)
        if lexeme == "^":
            return self._power(self._next(depth))
        if lexeme == "_":
            index = self._next(depth)
            return index if index and index[0].text.isdigit() else _named("sub") + index
        if re.fullmatch(r"[dtc]?frac(?:\d\d)?", name):
            if name[-1].isdigit():
                return _fraction([Term(name[-2])], [Term(name[-1])])
            return _fraction(self._next(depth), self._next(depth))
        if name == "sqrt":
            degree = self.sequence("]", depth) if self._takes("[") else []
            root = {"": SYMBOL_NAMES["√"], "3": SYMBOL_NAMES["∛"]}.get("".join(term.text for term in degree))
            return (_named(root) if root else _named("root") + degree + _named("of")) + _set_off(
                self._next(depth)
            )
        if name == "binom":
            return self._next(depth) + _named("choose") + self._next(depth)
        if name in _ACCENTS:
            return self._next(depth) + _named(_ACCENTS[name])
        if name == "log" and self._takes("_"):
            return _named("log base") + self._next(depth) + _named("of")
        return self._bounded(name, depth) if name in _LARGE else None

    def _bounded(self, name: str, depth: int) -> list[Term]:
        self._takes("\\limits")
        low = self._next(depth) if self._takes("_") else []
        high = self._next(depth) if self._takes("^") else []
        if name == "lim":
            low = [Term("→", "approaches") if term.text == "→" else term for term in low]
        joint = "as" if name == "lim" else "from" if high else "over"
        bounds = (low and _named(joint) + low) + (high and _named("to") + high)
        self._last = ""
        return _named(_LARGE[name]) + bounds + _named("of")

    def _power(self, exponent: list[Term]) -> list[Term]:
        written = " ".join(term.text for term in exponent)
        if written == _WORDS["circ"]:
            self._last = "°"
            return [Term("°")]
        known = {"2": "squared", "3": "cubed", "prime": "prime", "T": "transpose", "*": "star"}
        if written in ("+", "-", "th"):  # an ion, or the nth
            return exponent
        return _named(known[written]) if written in known else _named(SYMBOL_NAMES["^"]) + _set_off(exponent)

    def _letters(self, letters: str, before: str) -> list[Term]:
        if letters in _WORDS:
            return _named(_WORDS[letters])
        is_word = len(letters) > 3 and letters[1:].islower() and re.search("[aeiou]", letters)
        return [Term(letters)] if is_word or before == "°" else [Term(letter, letter) for letter in letters]

    def _command(self, name: str) -> list[Term]:
        if "{" in name[1:]:
            command, _, words = name[:-1].replace("^2", "²").replace("^3", "³").partition("{")
            is_text = re.match("text(?!color)|mathrm|operatorname|mbox", command)
            return [Term(word) for word in words.split()] if is_text else []
        if name == "not" and self._takes("="):
            name = "neq"
        if name == "not" and (negated := self._ahead and _SYMBOLS.get(self._ahead[-1][1:])):
            self._ahead.pop()
            return _named(f"is not {symbol_name(negated).removeprefix('is ')}")
        if name in _SYMBOLS:
            return [Term(_SYMBOLS[name], symbol_name(_SYMBOLS[name]))]
        if name == "|":
            self._is_in_bars = not self._is_in_bars
            return _named("the norm of") if self._is_in_bars else [_COMMA]
        if name in ("\\", "quad", "qquad"):
            return [_COMMA]
        if not name.isalpha() or _SILENT.fullmatch(name):
            return [Term(name)] if name in ("%", "$", "&") else []
        letter = name.lower().removeprefix("var")
        return _named(letter if letter in _GREEK else _WORDS.get(name) or {"vec": "vector"}.get(name, name))

    def _mark(self, mark: str, before: str) -> list[Term]:
        follows_value = (before[-1:].isalnum() and before[0] != "\\") or before in (")", "'", "}")
        if mark == "(":
            is_function = before in tuple("fghFGOPE'") or before.lstrip("\\") in _WORDS
            return [*_named("of" if is_function else "times" if follows_value else ""), Term("(")]
        if mark == "|":
            if not self._is_in_bars and "|" not in self._ahead[-40:]:
                return _named("given")
            self._is_in_bars = not self._is_in_bars
            return _named("the absolute value of") if self._is_in_bars else [_COMMA]
        if mark in "),;":
            return [Term(mark)]
        if mark == ":":
            return _named("to") if before.isdigit() else [_COMMA]
        named = {"-": "minus", "−": "minus", "*": "times", "/": "over", "!": "factorial", "'": "prime"}
        name = named.get(mark) or symbol_name(mark)
        return [Term(mark, name)] if name or mark.isalnum() else []
