"""Research a topic and print the final state as JSON: python main.py [TOPIC] [options]"""

import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent

if __name__ == "__main__":
    sys.path.insert(0, str(CHECKOUT / "src"))
    from deep_researcher.cli.main import run

    run(CHECKOUT)
