"""What the playground serves, with no browser."""


def test_only_the_playgrounds_own_files_are_served(server):
    assert server.http.get("/playground/js/main.js").status_code == 200
    assert server.http.get("/playground/%2e%2e/__init__.py").status_code == 404
