"""Starts a stack of its own, loads the sample team, shows MCP at work and leaves it running."""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

import django

from backend.standalone import environment, roles
from backend.standalone.home import Home

PORT = 8100
# The sample team must never reach a real service's stores.
_NOT_FOR_THE_DEMO = ("DATABASE_URL", "REDIS_URL", "S3_", "BACKSCROLL_PUBLIC_URL", "LCM_")


def main() -> int:
    parser = argparse.ArgumentParser(prog="make demo", description=__doc__)
    parser.add_argument("--port", help=f"the last one used, else {PORT}; 0 picks a free one")
    home = Home(Home.from_environment().path / "demo")
    port = parser.parse_args().port or str(home.read("address").get("port", PORT))
    for name in list(os.environ):
        if name.startswith(_NOT_FOR_THE_DEMO):
            del os.environ[name]
    os.environ["BACKSCROLL_SERVER_HOME"] = str(home.path)

    from backend.standalone.demo.story import ANA, ORGANIZATION

    up = roles.manage("up", "--detach", "--port", port, "--admin", ANA.email, "--org", ORGANIZATION)
    with subprocess.Popen(up, stdout=subprocess.PIPE, text=True) as starting:
        is_progress = True
        for line in starting.stdout or ():
            is_progress &= bool(line.strip())  # The welcome follows, and ours replaces it.
            print(line if is_progress else "", end="", flush=True)
    if starting.returncode:
        return starting.returncode
    os.environ.update(environment.complete(home))
    django.setup()

    from backend.accounts.signin import one_time_link
    from backend.standalone.demo import loading, tour

    laptops = loading.make_laptops(home.folder("laptops"))
    loading.load(laptops)
    tour.show(laptops[ANA], laptops[loading.VISITOR])
    server = Path(sys.executable).with_name("backscroll-server")
    print(f"\nOpen the dashboard as {ANA.email} (the link works once):")
    print(f"  {one_time_link(laptops[ANA].member.user)}")
    print(f"To stop:\n  BACKSCROLL_SERVER_HOME={shlex.quote(str(home.path))} {server} down")
    return 0


if __name__ == "__main__":
    sys.exit(main())
