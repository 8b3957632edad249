"""The dashboard. Run this file, or point a threaded WSGI server at `app:server`."""

from netinfer_web.app import create_app
from netinfer_web.serve import serve
from netinfer_web.server_settings import ServerSettings

settings = ServerSettings.from_environment()
app = create_app(settings)
server = app.server

if __name__ == "__main__":
    serve(settings, app)
