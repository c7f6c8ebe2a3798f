"""The text of HTML, Markdown, PDF and Word files. A title comes first, and blank lines part blocks.

Each library is loaded only when its format is met.
"""

import re
import zipfile
from pathlib import Path

from eckart._base.errors import InputError
from eckart._base.files import reading
from eckart._io.packed import require_modest_members

MAX_WORD_BYTES = 1 << 30  # of a Word file's parts, unpacked
_UNSEEN = ["script", "style", "template", "noscript", "svg", "nav"]
_BLOCKS = (
    "p,div,li,dt,dd,tr,pre,blockquote,h1,h2,h3,h4,h5,h6,section,article,header,footer,caption,"
    "figcaption,summary,table,ul,ol,hr"
)
_GAPS = "td,th,br,option,button"
_BLANK_LINES = re.compile(r"\n\s*\n")
_FRONT_MATTER = re.compile(r"(?s)---\n([a-z_-]+:.*?\n)---\n")
_TITLE_ENTRY = re.compile(r"(?m)^title:[ \t\"']*(.*?)[\"']?$")


def html_text(source: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(source)
    page.strip_tags(_UNSEEN)
    for node in page.css(_BLOCKS):
        node.insert_before("\n\n")
        node.insert_after("\n\n")
    for node in page.css(_GAPS):
        node.insert_before(" ")
    body = _BLANK_LINES.sub("\n\n", page.body.text() if page.body else "").strip()
    title = page.css_first("title")
    return with_title(title.text() if title else "", body)


def markdown_text(source: str) -> str:
    from markdown_it import MarkdownIt

    title = None
    if front_matter := _FRONT_MATTER.match(source):
        title = _TITLE_ENTRY.search(front_matter[1])
        source = source[front_matter.end() :]
    html = MarkdownIt().enable(["table", "strikethrough"]).render(source)
    return with_title(title[1] if title else "", html_text(html))


def pdf_text(path: Path) -> str:
    import pypdfium2 as pdfium

    with reading(path, "a PDF file that opens without a password", pdfium.PdfiumError):
        document = pdfium.PdfDocument(path.read_bytes())
        try:
            pages = [page.get_textpage().get_text_bounded() for page in document]
        finally:
            document.close()
    # PDFium puts a mark of its own in place of a hyphen that breaks a word.
    text = re.sub("[\x02\ufffe\r]", "", "\n\n".join(pages))
    if not text.strip():
        raise InputError(f"{path}: The PDF has no text. A scan needs character recognition first.")
    return text


def word_text(path: Path) -> str:
    import docx
    from docx.oxml.ns import qn

    with reading(path, "a Word file", KeyError, SyntaxError), path.open("rb") as file:
        require_modest_members(zipfile.ZipFile(file), MAX_WORD_BYTES)
        body = docx.Document(file).element.body
    # Runs are taken one by one, since a paragraph's own text leaves out tracked insertions.
    paragraphs = (
        "".join(run.text for run in each.iter(qn("w:r"))) for each in body.iter(qn("w:p"))
    )
    return "\n\n".join(filter(str.strip, paragraphs))


def with_title(title: str, body: str) -> str:
    """Put a title in front of a text, unless the text is set out with it already."""
    title = " ".join(title.split())
    if not title or body.startswith(f"{title}\n\n"):
        return body
    return f"{title}\n\n{body}"
