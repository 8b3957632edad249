"""Building the Dash app."""

from pathlib import Path

import dash

from netinfer_core.base.components import import_modules
from netinfer_web import downloads
from netinfer_web.install import install
from netinfer_web.server_settings import ServerSettings
from netinfer_web.shell import INDEX, shell

# A checkout keeps pages/ and assets/ at its top; a wheel keeps them inside this package.
_HERE = Path(__file__).parent
_INSTALLED = (_HERE / "assets").is_dir()


def create_app(settings: ServerSettings) -> dash.Dash:
    """Return the dashboard. Dash keeps pages globally, so a process can build only one."""
    app = dash.Dash(
        __name__,
        title="netinfer",
        update_title="",
        index_string=INDEX,
        use_pages=True,
        pages_folder="",
        assets_folder=str((_HERE if _INSTALLED else _HERE.parent) / "assets"),
        requests_pathname_prefix=settings.prefix,
        routes_pathname_prefix="/",
        suppress_callback_exceptions=True,
        include_pages_meta=False,
        compress=True,
    )
    import_modules("netinfer_web.pages" if _INSTALLED else "pages")
    app.layout = shell()
    app.server.register_blueprint(downloads.routes)
    install(app, settings)
    return app
