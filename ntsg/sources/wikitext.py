"""The prose of a page of wikitext.

This takes out markup with regular expressions, each in time that is linear in the page's length.
A real parser, mwparserfromhell, takes twice as long as the whole of gensim's `WikiCorpus`.
"""

import re
from collections.abc import Iterable
from html import unescape

# Tags whose content is no prose.
_NOT_PROSE = (
    "ref|references|math|chem|ce|gallery|imagemap|timeline|score|graph|hiero|mapframe|maplink"
    "|syntaxhighlight|source|pre|templatedata|includeonly|inputbox|categorytree|table"
)
_COMMENT_OR_NOT_PROSE = re.compile(
    rf"<(?:!--.*?(?:-->|\Z)|(?i:({_NOT_PROSE})\b[^<>]*+(?<!/)>(?:[^<]++|<(?!/?\1\b))*+</\1\s*>))",
    re.DOTALL,
)
_TEMPLATE_BRACES = re.compile(r"(\{\{|\}\})")
_TABLE_BRACES = re.compile(r"\n[ \t:]*+(\{\||\|\})")
# A table that a template opens or closes leaves its rows behind.
_TABLE_ROW = re.compile(r"\n[ \t]*+(?:[|!]|\{\|)[^\n]*+")
_MEDIA_SUFFIX = "jpe?g|png|svg|gif|tiff?|webp|og[gva]|webm|mp3|wav|flac|mid|pdf|djvu"
# The rest of a link, whose caption may hold links of its own.
_REST_OF_LINK = r"(?:[^\[\]]++|\[\[[^\[\]]*+\]\]|\[[^\[\]]*+\]|\](?!\]))*+\]\]"
_OTHER_LANGUAGE = r"(?:[a-z]{2,3}(?:-[a-z]++)*+|simple)"  # as in [[fr:Rivière]]
_LINK_TARGET = re.compile(r"\[\[(?:[^\[\]|\n]*+\|(?!\]\])|:)?")
_EXTERNAL_LINK = re.compile(r"\[(?:https?:|ftp:)?//[^\s\[\]]*+ *+([^\[\]\n]*+)\]")
_BARE_ADDRESS = re.compile(r"https?://[^\s<>\[\]]++")
_LINE_BREAK_TAG = re.compile(r"</?(?i:br|hr|p|div|li|dd|dt|td|blockquote|center)\b[^<>]*+>")
_TAG = re.compile(r"</?[a-zA-Z][a-zA-Z0-9]*+(?:\s[^<>=]*+=[^<>]*+|\s*+/?)>")
_SWITCH = re.compile(r"__[^\W\da-z_]++(?:_[^\W\da-z_]++)*+__")  # such as __NOTOC__
# A heading with no text under it, such as "References" once the references have been removed.
_EMPTY_SECTION = re.compile(r"\n==[^\n]*+(?=[\s*#:;]*+(?:\Z|(?<=\n)==(?!=)))")
# The signs that begin a heading, a list's item or a horizontal rule.
_LINE_MARKS = re.compile(r"\n(?:[*#:;=][*#:;= ]*+|-{4,}+)")
_HEADING_END = re.compile(r"==(?<!===)=*+ *+(?=\n)")
_EMPTY_BRACKETS = re.compile(r" \([ ,;]*+\)")
_BLANK_LINES = re.compile(r"\n\s++")


class ProseExtractor:
    def __init__(self, namespaces: Iterable[str] = ()) -> None:
        """`namespaces` are the wiki's own names for files and categories, such as "Kategorie"."""
        names = "|".join(map(re.escape, ["File", "Image", "Category", *namespaces]))
        # Links that put no text on the page. A wiki has further names for files, which its dump
        # does not list, so a file is also known by its suffix.
        self._textless_link = re.compile(
            rf"\[\[ *+(?:(?i:{names}) *+:{_REST_OF_LINK}"
            rf"|[^\[\]|:\n]++:(?:[a-z]{{2,3}}:)?[^\[\]|\n]*?\.(?i:{_MEDIA_SUFFIX}) *+(?=[|\]])"
            rf"{_REST_OF_LINK}"
            rf"|{_OTHER_LANGUAGE}:[^\[\]|\n]++\]\])"
        )

    def prose(self, wikitext: str) -> str:
        text = _COMMENT_OR_NOT_PROSE.sub("", f"\n{wikitext}\n")
        text = _without_nested(text, _TEMPLATE_BRACES, "{{")
        if "{|" in text:
            text = _without_nested(text, _TABLE_BRACES, "{|")
        text = self._textless_link.sub("", _TABLE_ROW.sub("", text))
        text = _LINK_TARGET.sub("", text).replace("|]]", "").replace("]]", "")
        text = _BARE_ADDRESS.sub("", _EXTERNAL_LINK.sub(r"\1", text))
        text = _TAG.sub("", _LINE_BREAK_TAG.sub(" ", text))
        text = _SWITCH.sub("", text.replace("'''", "").replace("''", ""))
        text = _HEADING_END.sub("", _LINE_MARKS.sub("\n", _EMPTY_SECTION.sub("", text)))
        return unescape(_BLANK_LINES.sub("\n", _EMPTY_BRACKETS.sub("", text))).strip()


def _without_nested(text: str, braces: re.Pattern[str], opening: str) -> str:
    """Take out all that lies between matching braces. A brace with no partner takes nothing."""
    pieces = iter(braces.split(text))
    kept, open_at = [next(pieces)], []
    for brace, following in zip(pieces, pieces, strict=True):
        if brace == opening:
            open_at.append(len(kept))
        elif open_at:
            del kept[open_at.pop() :]
        kept.append(following)
    return "".join(kept)
