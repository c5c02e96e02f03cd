"""A small file of each format that has a body, with the quirks that real files have."""

import io
import zipfile

TEI = """<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc>
  <titleStmt><title type="sub">A tract</title><title type="main">On Rivers</title>
    <author><forename>Ann</forename><surname>Lee</surname></author></titleStmt>
  <publicationStmt><date>2019</date><p>Free licence</p></publicationStmt>
  <sourceDesc><bibl><date when="1651">MDCLI</date></bibl></sourceDesc>
</fileDesc></teiHeader>
<text><front><head>Preface</head></front><body><p>The govern-
<fw>page 2</fw>
<lb break="no"/>ment of the <choice>
  <orig>towne</orig>
  <reg>town</reg>
</choice><note>An editor
speaks</note> keeps <del>no</del> a
café</p></body></text></TEI>
"""

ALTO = """<alto xmlns="http://www.loc.gov/standards/alto/ns-v3#"><Description>
<MeasurementUnit>pixel</MeasurementUnit>
<sourceImageInformation><fileName>p1.tif</fileName></sourceImageInformation></Description>
<Layout><Page><PrintSpace><TextBlock>
<TextLine><String CONTENT="The"/><SP/>
<String CONTENT="govern" SUBS_TYPE="HypPart1" SUBS_CONTENT="government"/><HYP CONTENT="-"/>
</TextLine>
<TextLine><String CONTENT="ment" SUBS_TYPE="HypPart2" SUBS_CONTENT="government"/>
<String CONTENT="keeps"><ALTERNATIVE>kaeps</ALTERNATIVE></String>
<String CONTENT="ca"/><HYP CONTENT="¬"/></TextLine>
<TextLine><String CONTENT="fés"/></TextLine>
</TextBlock></PrintSpace></Page></Layout></alto>
"""

PAGE = """<pc:PcGts xmlns:pc="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">
<pc:Metadata><pc:Creator>scanner</pc:Creator></pc:Metadata><pc:Page imageFilename="p1.tif">
<pc:ReadingOrder><pc:OrderedGroup><pc:RegionRefIndexed index="10" regionRef="a"/>
<pc:RegionRefIndexed index="9" regionRef="b"/></pc:OrderedGroup></pc:ReadingOrder>
<pc:TextRegion id="n" type="page-number"><pc:TextEquiv><pc:Unicode>7</pc:Unicode></pc:TextEquiv>
</pc:TextRegion>
<pc:TableRegion id="a"><pc:TextRegion id="c">
<pc:TextEquiv index="2"><pc:Unicode>cafe</pc:Unicode></pc:TextEquiv>
<pc:TextEquiv index="1"><pc:Unicode>café</pc:Unicode></pc:TextEquiv>
</pc:TextRegion></pc:TableRegion>
<pc:TextRegion id="b"><pc:TextLine>
<pc:Word><pc:TextEquiv><pc:Unicode>Rivers</pc:Unicode></pc:TextEquiv></pc:Word>
<pc:Word><pc:TextEquiv><pc:Unicode>rise</pc:Unicode></pc:TextEquiv></pc:Word>
</pc:TextLine><pc:TextEquiv><pc:Unicode>Rivers rise</pc:Unicode></pc:TextEquiv></pc:TextRegion>
</pc:Page></pc:PcGts>
"""

FOLIA = """<FoLiA xmlns="http://ilk.uvt.nl/folia" xml:id="d1">
<metadata><meta id="title">On Rivers</meta></metadata>
<text><p><t class="ocr">Rlvers rlse</t><t>Riv<t-hbr/>ers <t-style>r</t-style>ise</t>
<s><t>Rivers rise</t><w><t>Rivers</t></w><w><t>rise</t></w></s></p>
<s><w><t>cafés</t><morphology><morpheme><t>café</t></morpheme></morphology></w>
<correction><new><w space="no"><t>open</t></w></new><original><w><t>opne</t></w></original>
</correction><w><t>.</t></w></s></text></FoLiA>
"""

RECORDS = """<docs source="hansard">
<doc id="1"><year>1990</year><text>Rivers <b>r</b>ise</text></doc>
<doc id="2"><year>1991</year><speaker>Nobody</speaker></doc>
<doc id="3"><body><text>The café</text></body><meta><year>1992</year></meta></doc>
</docs>
"""

WIKITEXT = """{{Infobox river|name={{lang|de|Fluss}}
|length=7}}__NOTOC__
[[Datei:Fluss.jpg|mini|A [[caption]] with [http://a.example a link]]]
[[Bild:Old.PNG|thumb|alias]]<!-- a {{comment -->
The '''river'''s ({{IPA|x}}) feed [[Lake (water)|lakes]] and [[sea]]s.<ref name="a"/> They
rise<REF name=b>{{cite|title=Source}} page 4</REF><br/>near [https://b.example caf&eacute;s].
{| class="wikitable"
| cell
{|
| inner
|}
| cell
|}
== Course ==
* Down<math>\\frac{a}{b}}</math>hill
== References ==
{{reflist}}
[[Kategorie:Flüsse|sort]] [[category:Rivers]] [[fr:Rivière]]"""


def wiki_page(title, namespace, *revisions, extra=""):
    texts = (text.replace("&", "&amp;").replace("<", "&lt;") for text in revisions)
    body = "".join(f"<revision><id>9</id><text>{text}</text></revision>" for text in texts)
    return f"<page><title>{title}</title><ns>{namespace}</ns><id>1</id>{extra}{body}</page>\n"


MEDIAWIKI = (
    '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/"><siteinfo><namespaces>'
    '<namespace key="0"/><namespace key="6">Datei</namespace>'
    '<namespace key="14">Kategorie</namespace></namespaces></siteinfo>\n'
    + wiki_page("Fluss", 0, "#WEITERLEITUNG [[River]]", extra='<redirect title="River"/>')
    + wiki_page("Diskussion:River", 1, "chatter")
    + wiki_page("River", 0, "an old revision", WIKITEXT)
    + "</mediawiki>\n"
)

WIKIEXTRACTOR = """<doc id="1" url="https://a.example/?curid=1" title="The "Big" R&amp;D">
The "Big" R&D

Rivers rise.
</doc>
<doc id="2" url="https://a.example/?curid=2" title="Café">
Café

The café
opens.

</doc>
"""

GUTENBERG = """The Project Gutenberg eBook of On Rivers

This eBook is for the use of anyone.

Title: On Rivers
Author: Ann Lee

*** START OF THE PROJECT GUTENBERG EBOOK ON RIVERS ***

Produced by A Volunteer and the
Proofreading Team

Rivers rise.
The café opens.

End of the Project Gutenberg EBook of On Rivers

*** END OF THE PROJECT GUTENBERG EBOOK ON RIVERS ***

Section 1. General terms of use
"""

CONLLU = """# newdoc id = d1
# meta::genre = news
# sent_id = d1-1
# text = ríos del mar.
1 ríos río NOUN _ _ 0 root _ _
2-3 del _ _ _ _ _ _ _ _
2 de de ADP _ _ 4 case _ _
3 el el DET _ _ 4 det _ _
3.1 van ir VERB _ _ _ _ _ _
4 mar mar NOUN _ _ 1 nmod _ SpaceAfter=No
5 . . PUNCT _ _ 1 punct _ _

# sent_id = d1-2
1 suben subir VERB _ _ 0 root _ _

# newdoc id = d2
1 cafés café NOUN _ _ 0 root _ _
"""
CONLLU = "".join(
    line if line.startswith("#") else line.replace(" ", "\t") for line in CONLLU.splitlines(True)
)

VERTICAL = """<corpus name="c">
<doc id="d1" url="https://a.example" title="R &amp; D">
<p n="1">
<s id="s1">
rivers\tNNS\triver
rose\tVBD\trise
<g/>
.\tSENT\t.
</s>
<s id="s2">
again\tRB\t<unknown>
</s>
</p>
</doc>
<doc id="d2">
cafés\tNNS\tcafé
</doc>
</corpus>
"""

SRT = """1
00:00:01,000 --> 00:00:02,000
<i>Rivers</i> rise in
1990

2
00:00:03,000 --> 00:00:04,000 X1:1 X2:2
{\\an8}<font color="#fff">The café</font>
"""

VTT = """WEBVTT
Kind: captions

STYLE
::cue { color: red }

intro
00:01.000 --> 00:02.000 align:start
<v Ann Lee>Rivers<00:01.500><c> rise</c>

NOTE not spoken

00:02.000 --> 00:03.000
Rivers rise
in<00:02.200><c> 1990.</c> The caf&eacute;
"""

ASS = """[Script Info]
Title: unspoken

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Comment: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,unspoken
Dialogue: 0,0:00:01.00,0:00:02.00,Default,Ann,0,0,0,,{\\i1}Rivers{\\i0} rise,\\Nin 1990
Dialogue: 0,0:00:03.00,0:00:04.00,Sign,,0,0,0,,{\\p1}m 0 0 l 9 9{\\p0}The café
"""

EML = """From: =?utf-8?q?Jos=C3=A9?= <j@a.example>
Subject: On
 rivers
Date: Mon, 4 Jan 1999 10:00:00 +0000
Content-Type: multipart/mixed; boundary=outer

--outer
Content-Type: multipart/alternative; boundary=inner

--inner
Content-Type: text/plain; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

The caf=E9 op=
ens
--inner
Content-Type: text/html

<p>The caf&eacute; opens
--inner--
--outer
Content-Type: text/plain
Content-Disposition: attachment; filename=a.txt

attached
--outer--
"""

MBOX = f"""From j@a.example Mon Jan  4 10:00:00 1999
{EML}
From MAILER-DAEMON Tue Jan  5 10:00:00 1999
Content-Type: text/html; charset=unknown-8bit

>From hills<br>rivers

From there
"""


def warc_record(kind, url, content_type, content):
    head = (
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\n"
        f"WARC-Date: 2020-01-04T10:00:00Z\r\nContent-Type: {content_type}\r\n"
        f"Content-Length: {len(content)}\r\n\r\n"
    )
    return head.encode() + content + b"\r\n\r\n"


def http_record(status, content_type, content):
    response = f"HTTP/1.1 {status}\r\nContent-Type: {content_type}\r\n\r\n".encode() + content
    return warc_record("response", "http://a.example/", "application/http", response)


WET = warc_record("warcinfo", "", "application/warc-fields", b"software: crawler") + warc_record(
    "conversion", "http://a.example/", "text/plain", "Rivers rise\nThe café".encode()
)
WARC = (
    http_record("404 Not Found", "text/html", b"<p>missing")
    + http_record("200 OK", "image/png", b"\x89PNG\0\0")
    + http_record("200 OK", "text/html; charset=latin1", b"<title>T</title><p>The caf\xe9")
)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


DOCX = zipped(
    {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": '<Relationships><Relationship Type="a/officeDocument" '
        'Target="/word/document2.xml"/></Relationships>',
        "word/document2.xml": """<w:document xmlns:w="w"><w:body>
<w:p><w:r><w:t>Riv</w:t></w:r><w:ins><w:r><w:t>ers</w:t><w:tab/><w:t>rise</w:t></w:r></w:ins>
<w:del><w:r><w:delText>fall</w:delText></w:r></w:del><w:r><w:instrText>PAGE</w:instrText></w:r>
</w:p><w:tbl><w:tr><w:tc><w:p><w:r><w:t>The</w:t></w:r></w:p></w:tc>
<w:tc><w:p><w:r><w:t>café</w:t></w:r></w:p></w:tc></w:tr></w:tbl></w:body></w:document>""",
    }
)


def pdf(*pages):
    """Each page is a list of lines."""
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} "
        f"/Kids [{' '.join(f'{4 + 2 * number} 0 R' for number in range(len(pages)))}] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    for lines in pages:
        content = "BT /F 12 Tf 14 TL 20 200 Td " + "".join(f"({s}) Tj T* " for s in lines) + "ET"
        objects += [
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 300 300] "
            f"/Resources << /Font << /F 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        ]
    file, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    trailer = f"trailer\n<< /Root 1 0 R /Size {len(objects) + 1} >>\nstartxref\n{len(file)}\n%%EOF"
    return (file + table + trailer).encode("cp1252")


SPEECH = ["rivers rise in 1990 the café"]
# For each file's name: its format, its content, and the words of each of its documents.
SAMPLES = {
    "tei.xml": ("tei", TEI, ["preface the government of the town keeps a café"]),
    "alto.xml": ("alto", ALTO, ["the government keeps cafés"]),
    "page.xml": ("page", PAGE, ["rivers rise café"]),
    "folia.xml": ("folia", FOLIA, ["rivers rise cafés open"]),
    "records.xml": ("xml", RECORDS, ["rivers rise", "the café"]),
    "dewiki.xml-p10p30302": (
        "mediawiki",
        MEDIAWIKI,
        ["the rivers feed lakes and seas they rise near cafés course downhill"],
    ),
    "wiki_00": ("wikiextractor", WIKIEXTRACTOR, ["rivers rise", "the café opens"]),
    "book.txt": ("gutenberg", GUTENBERG, ["rivers rise the café opens"]),
    "a.conllu": ("conllu", CONLLU, ["ríos del mar suben", "cafés"]),
    "a.vert": ("vertical", VERTICAL, ["rivers rose again", "cafés"]),
    "a.srt": ("subtitles", SRT, SPEECH),
    "a.vtt": ("subtitles", VTT, SPEECH),
    "a.ass": ("subtitles", ASS, SPEECH),
    "a.eml": ("eml", EML, ["the café opens"]),
    "a.mbox": ("mbox", MBOX, ["the café opens", "from hills rivers from there"]),
    "a.warc.wet": ("warc", WET, ["rivers rise the café"]),
    "a.warc": ("warc", WARC, ["the café"]),
    "a.docx": ("docx", DOCX, ["rivers rise the café"]),
    "a.pdf": (
        "pdf",
        pdf(["The govern-", "ment", "keeps"], [], ["a café"]),
        ["the government keeps a café"],
    ),
}
