"""The web application, and the server that listens for it."""

import errno
import logging
import socket
from importlib import import_module
from threading import Timer

import waitress
from flask import Flask, Response, render_template
from jinja2 import ChoiceLoader, PackageLoader

from ntsg.errors import InputError, NtsgError
from ntsg.explore import change_pages, correction_pages, use_pages, word_pages
from ntsg.explore.access import LOOPBACK, Access
from ntsg.explore.addresses import link, link_here
from ntsg.explore.workspace import Workspace
from ntsg.report import style
from ntsg.report.templating import configure
from ntsg.runtime.threads import single_threaded_blas

USUAL_PORT = 8642  # a bookmark holds the port, so the same one is used whenever it is free
MAX_FORM_BYTES = 1 << 16
PRELOADING_DELAY = 0.3  # seconds


class Explorer:
    """Listens from the moment that it is made, and answers once `run` is called."""

    def __init__(self, workspace: Workspace, listener: socket.socket) -> None:
        self.access = Access(listener.getsockname()[1])
        # Waitress warns whenever a request waits for a thread, which for one reader is no trouble.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._app, self._tokenizer = create_app(workspace, self.access), workspace.model.tokenizer
        self._server = waitress.create_server(
            self._app, sockets=[listener], max_request_body_size=MAX_FORM_BYTES
        )

    def run(self) -> None:
        """Answer requests until Ctrl-C."""
        preloading = Timer(PRELOADING_DELAY, self._preload)
        preloading.daemon = True
        preloading.start()
        # A correction multiplies only small matrices, on which BLAS's threads waste time.
        with single_threaded_blas():
            self._server.run()

    def _preload(self) -> None:
        """Load what the first page does not need, while its reader is typing a word."""
        import_module("scipy.special")
        self._tokenizer.spans("déjà vu")  # which makes the word rule's tables
        for name in PackageLoader("ntsg.explore").list_templates():
            self._app.jinja_env.get_template(name)
        import_module("ntsg.explore.plots")


def listen(port: int | None) -> socket.socket:
    """A socket on the loopback address. Without a port, it has the usual one or any free one."""
    try:
        return socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        cause = "is in use" if error.errno == errno.EADDRINUSE else "is not allowed"
        raise InputError(f"port {port} {cause}; give another --port, or leave it out") from error


def create_app(workspace: Workspace, access: Access) -> Flask:
    app = Flask("ntsg.explore")
    app.name = "explorer"  # its logger's name too; under ntsg's own, a bug would lose its traceback
    app.extensions["workspace"] = workspace
    access.protect(app)
    _set_up_templates(app, workspace)
    for module in (word_pages, use_pages, correction_pages, change_pages):
        app.register_blueprint(module.pages)
    for endpoint, view in app.view_functions.items():
        if endpoint != "static":
            app.view_functions[endpoint] = workspace.unchanged()(view)
    app.add_url_rule("/report.css", "report_style", _report_style)
    for kind in (NtsgError, OSError):
        app.register_error_handler(kind, _explain)
    return app


def _set_up_templates(app: Flask, workspace: Workspace) -> None:
    loader = ChoiceLoader([PackageLoader("ntsg.explore"), PackageLoader("ntsg.report")])
    app.jinja_options = {"loader": loader}
    configure(app.jinja_env)
    app.jinja_env.globals.update(workspace=workspace, link=link, link_here=link_here)


def _report_style() -> Response:
    return Response(render_template("style.html", palette=style.PALETTE), mimetype="text/css")


def _explain(error: Exception) -> tuple[str, int]:
    return render_template("problem.html", problem=str(error)), 400
