"""``eckart demo``."""

from pathlib import Path

from sklearn.datasets import load_sample_image

from eckart._cli.main import main


def test_the_tour_is_told_and_its_page_written(tmp_path, monkeypatch, capsys):
    # Every part runs, but the three slow ones on less: no figure below depends on that.
    corner = load_sample_image("china.jpg")[:160, :160]
    monkeypatch.setattr("eckart._apps.demo.applications.load_sample_image", lambda name: corner)
    monkeypatch.setattr("eckart._apps.demo.matrices.DOCUMENTS", 10_000)
    monkeypatch.setattr("eckart._apps.tables.target.TREES", 5)
    monkeypatch.chdir(tmp_path)
    assert main(["demo"]) == 0

    told = capsys.readouterr().out
    for figure in (
        "-45°",
        "71.57",
        "21.2314",
        "ranks 1 to 4",
        "2 concepts",
        "1.3456",
        "lanczos",
        "3 passes find 4 components",
        "16 components hold 84.8%",
        "A photograph of 160 x 160 pixels",
        "is offered Alien and Serenity",
        "in: automobile engine",
    ):
        assert figure in told
    assert [path.name for path in tmp_path.iterdir()] == ["eckart-demo.html"]
    page = Path("eckart-demo.html").read_text("utf-8")
    assert page.count("<iframe") == 2
    assert page.count('src="data:image/jpeg') == 1


def test_only_an_earlier_demos_page_is_replaced(shell, monkeypatch):
    monkeypatch.setattr("eckart._apps.demo.tour.PARTS", ())
    page = Path("eckart-demo.html")
    page.write_text("mine")
    assert "not an earlier demo's" in shell("eckart demo", status=1).err
    assert page.read_text() == "mine"

    shell("eckart demo -o eckart-demo.html")
    printed = shell("eckart demo --json").out
    assert printed == '{"page": "eckart-demo.html", "sections": {}}\n'
