"""Masking credentials in what people and agents wrote.

Compiling every pattern takes longer than a whole hook. So each pattern comes with literal hints,
and it is compiled only for a text that holds one of them.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from re import Match

    Table = tuple[tuple[tuple[str, ...], str], ...]  # Hints, each with their pattern.

MASK = "[masked]"

# In each table, a pattern's group named `value` is the only part that is masked.

# Formats that give themselves away. Their hints are matched in the same letter case.
_TOKENS: Table = (
    (
        ("PRIVATE KEY",),
        r"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z0-9 ]*-----|\Z)",
    ),
    # GitHub, GitLab, Hugging Face, npm and PyPI
    (("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_(?:\w{36,}|(?=\w{0,35}\d)\w{20,})"),
    (("github_pat_",), r"github_pat_\w{20,}"),
    (
        ("glpat-", "gldt-", "glft-", "glsoat-", "glrt-", "glcbt-", "glimt-", "glptt-", "gloas-"),
        r"\bgl(?:pat|dt|ft|soat|rt|cbt|imt|ptt|oas)-[\w-]{20,}(?:\.\w+)*",
    ),
    (("glagent-", "GR1348941"), r"\b(?:glagent-[\w-]{50,}|GR1348941[\w-]{20,})"),
    (("hf_", "npm_"), r"\b(?:hf|npm)_(?:[A-Za-z0-9]{30,}|(?=\w{0,29}\d)\w{20,})"),
    (("pypi-AgE",), r"pypi-AgE[\w-]{50,}"),
    # Anthropic and OpenAI
    (("sk-",), r"\bsk-(?:ant-|proj-|(?=[\w-]{0,200}?(?:\d|T3BlbkFJ)))[\w-]{20,}"),
    # AWS, Google, Azure and Artifactory
    (("AKIA", "ASIA", "ABIA", "ACCA", "A3T"), r"(?:A[KSB]IA|ACCA|A3T[A-Z0-9])[A-Z0-9]{16,}"),
    (("AIza", "ya29.", "GOCSPX-"), r"\b(?:AIza|ya29\.|GOCSPX-)[\w-]{28,}"),
    (("AccountKey=",), r"AccountKey=(?P<value>[A-Za-z0-9+/=]{40,})"),
    (("AKC",), r"\bAKC[A-Za-z0-9]{40,}"),
    # Stripe and Square
    (("k_live_", "k_test_", "whsec_"), r"\b(?:[rs]k_live|[rs]k_test|whsec)_[A-Za-z0-9]{20,}"),
    (("sq0csp-", "sq0atp-"), r"sq0(?:csp|atp)-[\w-]{22,}"),
    # Slack, Discord and Telegram
    (("xox", "xapp-"), r"\b(?:xox[a-z]|xapp)-\d[\w-]{10,}"),
    (("hooks.slack.com",), r"hooks\.slack\.com/services/(?P<value>T\w+/B\w+/\w+)"),
    (("/api/webhooks/",), r"/api/webhooks/\d+/(?P<value>[\w-]{30,})"),
    # SendGrid, Mailchimp, Twilio and SoftLayer
    (("SG.",), r"\bSG\.[\w-]{22}\.[\w-]{43,}"),
    (("-us",), r"\b[0-9a-z]{32}-us\d\d?\b"),
    (("AC", "SK"), r"\b(?:AC|SK)[0-9a-z]{32}\b"),
    (("softlayer.com",), r"softlayer\.com/soap/v[\d.]+/(?P<value>[0-9a-z]{64})"),
    # JSON Web Tokens
    (("eyJ",), r"(?<![\w-])eyJ[\w=-]{8,}\.[\w=-]+(?:\.[\w+/=-]+)*"),
    # The bot tokens of Telegram and Discord have no prefix, only a shape.
    ((":",), r"(?<!\d)\d{8,10}:[\w-]{35,}"),
    ((".",), r"\b[MNO][\w-]{23,27}\.[\w-]{6}\.(?=[\w-]*[A-Z\d])[\w-]{27,}"),
)

# Commands and headers that carry a credential. These hints are matched in any letter case.
_ARGUMENT = r"""(?P<value>'[^'$\n]+'|"[^"$\n]+"|[^\s"'`$<\[-][^\s"'`]*)"""
_COOKIE = r"""[\w.%-]+=(?:"[^"\s]+"|[^\s;"'`]*)"""
_CARRIERS: Table = (
    (("://",), r"://[^\s:/@]*:(?!\d+/)(?P<value>\S{1,200}?)@(?![^\s/]*@)"),
    (
        ("bearer ", "basic ", "authorization: "),
        r"(?i)\b(?:Bearer|Basic|Authorization: \w+) "
        r"(?P<value>(?=[\w.~+/-]*[\d=])[\w.~+/=-]{16,})",
    ),
    (("authorization: ",), r"(?i)Authorization: (?:Bearer|Basic) (?P<value>[\w.~+/=-]{12,})"),
    (
        ("cookie:", 'cookie"', "cookie'", "--cookie"),
        rf"""(?i)cookie["']?[: ] *["']?(?P<value>{_COOKIE}(?:; *{_COOKIE})*)""",
    ),
    (("curl ",), r"""\bcurl\b[^\n]{0,300}? (?:-u|--user)[ =]?["']?[^\s:]+:(?P<value>[^\s"']+)"""),
    # After a space, MySQL's `-p` is followed by a database, not by a password.
    (("mysql", "mariadb"), rf"\b(?:mysql|mariadb)[\w-]*(?= )[^\n|;&]{{0,300}}? -p{_ARGUMENT}"),
    # XML, as in Maven's settings, and .netrc
    (
        ("</",),
        r"(?i)<[\w:.-]{0,40}(?:password|passphrase|secret|token|api[_-]?key)>\s*"
        r"(?P<value>(?![$\[{])[^<\s][^<\n]{0,300}?)\s*</",
    ),
    (("machine ",), rf"\bmachine\s+\S+\s+login\s+\S+\s+password\s+{_ARGUMENT}"),
    (("sshpass",), rf"\bsshpass -p ?{_ARGUMENT}"),
    (("redis-cli",), rf"\bredis-cli\b[^\n|;&]{{0,300}}? (?:-a|--pass) {_ARGUMENT}"),
    (("docker login",), rf"\bdocker login\b[^\n|;&]{{0,300}}? -p {_ARGUMENT}"),
)

# Values that only their name gives away. Placeholders such as `$NAME` and `<name>` stay.
_PASSWORD = r"(?:pass(?:word|wd|phrase)|pwd|[_-]pass\b|secret)"
_PASSWORD_HINTS = ("pass", "pwd", "secret")
_NAME = rf"(?:{_PASSWORD}|token|api[ _-]?key|[_-]key\b|accesskey)"
_NAME_HINTS = (*_PASSWORD_HINTS, "token", "key")
_IS = r"""["']?\s*(?::=|=>|[:=]|\bis\b)\s*"""
_ENDS = r"""(?![^\s"'`,;)&])"""
_NAMED: Table = (
    (
        _PASSWORD_HINTS,
        rf"""(?i){_PASSWORD}{_IS}(?P<quote>["'`])"""
        r"""(?P<value>(?![$<{\[\s])[^"'`\n]{1,200})(?P=quote)""",
    ),
    (
        _PASSWORD_HINTS,
        rf"""(?i)(?:{_PASSWORD}=|--password )(?P<value>(?![$<{{\[-])[^\s"'`,;()&.]{{6,}}){_ENDS}""",
    ),
    (
        _NAME_HINTS,
        rf"""(?i){_NAME}\w{{0,12}}{_IS}["'`]?"""
        rf"""(?P<value>(?=[^\s"'`]{{0,200}}\d)[^\s"'`,;()\[\]&]{{8,}}){_ENDS}""",
    ),
)

# `password: WORD` is also how prose and type annotations go on, so each match is judged.
_LABEL = r"""(?:pass(?:word|wd|phrase)|\bpwd(?!\W+[/~])|[_-]pass|[_-]secret)["'*]*"""
_COLON = r"(?P<colon>:)(?!:)(?:\*\*(?= ))?[ \t]*"  # Markdown's bold may end after it.
_IN_A_WORD = r"""[^\s"'`,;()\[\]{}]"""
_AFTER_LABEL = (
    rf"(?i)(?:{_LABEL}(?:{_COLON}|=(?![=>])|(?P<is> is ))|--password (?!-))"
    rf"(?P<value>(?![$<*])(?:(?!&\w+=){_IN_A_WORD}){{1,500}}(?<!\.))"
    r"""(?=[\s"'`,;)}]|&\w+=|\.(?!\w)|$)"""
)
_PLAIN_WORDS = (
    # Types and values in code
    *("any", "bool", "boolean", "bytes", "char", "false", "int", "nil", "none", "null", "number"),
    *("password", "pw", "pwd", "secretstr", "str", "string", "text", "true", "varchar"),
    # What is said of a password
    *("always", "argon2", "bcrypt", "blank", "correct", "default", "done", "empty", "hidden"),
    *("incorrect", "invalid", "mandatory", "minimum", "n/a", "never", "no", "ok", "optional"),
    *("plaintext", "same", "scrypt", "tbd", "todo", "unknown", "unset", "weak", "wrong", "yes"),
    # How a sentence starts
    *("a", "an", "ask", "at", "check", "go", "if", "in", "it", "link", "must", "not", "on"),
    *("only", "redirect", "reset", "return", "see", "send", "set", "show", "the", "use", "we"),
)
_PLAIN_ENDINGS = ("ed", "ing", "ion", "ions", "ment", "ments", "ity", "ly", "able")
_SHORTEST_WITH_ENDING = 6  # `fred` and `emily` only look like such words.
_FEATURES = ("reset ", "forgot ", "forgotten ", "change ", "update ")  # As in "Reset password:".
# After these, the word before was a whole value, and not the start of a sentence.
_SEQUEL = r"(?:and|at|but|for|if|in|on|please|so|then|to|when)\b|\w+[:=]"
_LONG_WORD = 12  # Few words of this length lack one of the plain endings.
_SHORTEST_TOKEN = 16


def masked(text: str) -> str:
    """The text with each credential that a pattern can find replaced. Call it before any cut."""
    for pattern in _patterns_for(text):
        import re

        text = re.sub(pattern, _hidden, text)
    lowered = text.lower()
    if "--password " in lowered or _is_named(lowered, _PASSWORD_HINTS):
        import re

        text = re.sub(_AFTER_LABEL, _hidden_unless_prose, text)
    return text


def _patterns_for(text: str) -> Iterator[str]:
    long_words = " ".join(word for word in text.split() if len(word) >= _SHORTEST_TOKEN)
    for hints, pattern in _TOKENS:
        # The header of a private key is the one token that has spaces in it.
        searched = text if " " in hints[0] else long_words
        if any(hint in searched for hint in hints):
            yield pattern
    lowered = text.lower()
    for hints, pattern in _CARRIERS:
        if any(hint in lowered for hint in hints):
            yield pattern
    for hints, pattern in _NAMED:
        if "--password " in lowered or _is_named(lowered, hints):
            yield pattern


def _is_named(lowered: str, names: tuple[str, ...]) -> bool:
    """Whether a value may follow one of the names, as it does not in `src/auth/tokens.py`."""
    for name in names:
        for after in lowered.split(name)[1:]:
            rest = after[:80].lstrip("abcdefghijklmnopqrstuvwxyz0123456789_").lstrip("\"'*")
            if rest.lstrip().startswith((":", "=", "is")):
                return True
    return False


def _hidden(found: Match[str]) -> str:
    start, end = found.span("value" if found.re.groupindex else 0)
    return found.string[found.start() : start] + MASK + found.string[end : found.end()]


def _hidden_unless_prose(found: Match[str]) -> str:
    if _is_plain(found["value"].lower()) or _is_part_of_a_sentence(found):
        return found[0]
    return _hidden(found)


def _is_plain(word: str) -> bool:
    is_attribute = ".pass" in word or word.endswith("_password")
    has_plain_ending = len(word) >= _SHORTEST_WITH_ENDING and word.endswith(_PLAIN_ENDINGS)
    is_punctuation = not any(map(str.isalnum, word))
    return is_attribute or has_plain_ending or is_punctuation or word.rstrip("?!:") in _PLAIN_WORDS


def _is_part_of_a_sentence(found: Match[str]) -> bool:
    import re

    word = found["value"].lower()
    # Words, and counts such as the `8+` of `8+ characters`. No sentence has `hunter2` in it.
    fits_a_sentence = re.fullmatch(r"[^\W\d]+(?:[/-][^\W\d]+)*[?!:]?|\d{1,3}(?:\+|-\w+)?", word)
    if found["is"]:
        return bool(fits_a_sentence) or not any(map(str.isdigit, word))
    if not (found["colon"] and fits_a_sentence) or len(word) >= _LONG_WORD:
        return False
    before = found.string[max(0, found.start() - 20) : found.start()].lower()
    after = found.string[found.end() : found.end() + 20].lower().lstrip(" \t")
    # In doubt a word of prose is masked, since that costs less than a password that is not.
    is_a_heading = before.endswith(_FEATURES) or word[0].isdigit()
    return is_a_heading and after[:1].isalnum() and not re.match(_SEQUEL, after)
