from cogloop import hook


@hook
def cogloop_components() -> dict[str, dict[str, str]]:
    return {"learner": {"alcove": "cogloop_classics:Alcove"}}
