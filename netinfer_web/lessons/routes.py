"""Frames for the lesson pages. A plain route answers a whole class faster than a callback."""

from functools import cache

import flask

from netinfer_web.lessons.lesson import Lesson, Places, lessons

routes = flask.Blueprint("lessons", __name__)


@cache
def _addresses() -> dict[str, tuple[Lesson, Places]]:
    return {
        f"{name}/{'-'.join(map(str, places))}": (lesson, places)
        for name, lesson in lessons().items()
        for places in lesson.all_places()
    }


@routes.get("/api/lessons/<path:address>")
def _frame(address: str) -> flask.Response:
    lesson, places = _addresses().get(address) or flask.abort(404)
    return flask.Response(lesson.frame(places), mimetype="application/json")
