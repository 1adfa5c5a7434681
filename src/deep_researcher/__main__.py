from deep_researcher.cli.main import run

run()
