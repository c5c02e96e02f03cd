"""A reader of the explorer's pages who needs no server and no browser."""

import tomllib

from selectolax.lexbor import LexborHTMLParser

import ntsg
from ntsg.explore.access import Access
from ntsg.explore.draft_file import DraftFile
from ntsg.explore.server import create_app
from ntsg.explore.workspace import Workspace

MARKUP = '<img src=x id=injected><script>document.title="injected"</script>'
SECRET = "Jane Roe"
ORIGIN = "http://127.0.0.1:8642"


class Reader:
    def __init__(self, model_file, index_file):
        self.model_file, self.draft = model_file, model_file.with_suffix(".senses.toml")
        self.model = ntsg.load(model_file, threads=1)
        self.index = ntsg.index(self.model, index_file)
        self.workspace = Workspace(self.model, model_file, self.index, DraftFile(self.draft))
        self.access = Access(8642)
        self.app = create_app(self.workspace, self.access)
        self.app.config.update(TESTING=True, SERVER_NAME=ORIGIN.removeprefix("http://"))
        self.client = self.app.test_client()
        self.client.get(self.access.address)

    def page(self, address, status=200):
        response = self.client.get(address)
        assert response.status_code == status, problem_in(response)
        return LexborHTMLParser(response.text)

    def post(self, address, status=303, **form):
        response = self.client.post(address, data=form)
        assert response.status_code == status, problem_in(response)
        return response

    def change(self, change, sense, status=303, word="bank", **form):
        return self.post("/sense", status, word=word, change=change, sense=sense, **form)

    def count(self, address):
        return number_in(self.page(address).css_first("#count"))

    def places(self, address="/uses?word=bank"):
        return [line.attributes["data-place"] for line in self.page(address).css("[data-place]")]

    def senses(self, word="bank"):
        return tomllib.loads(self.draft.read_text(encoding="utf-8-sig"))[word]


def problem_in(response):
    return [problem.text() for problem in LexborHTMLParser(response.text).css(".problem")]


def number_in(node):
    return int(node.text().split()[0].replace(",", ""))
