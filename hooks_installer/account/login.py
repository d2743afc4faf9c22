"""Which server and key a folder's sessions belong to."""

import hashlib
import os
from dataclasses import asdict, dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlsplit

from hooks_installer.account.home import home, read_json, write_json
from hooks_installer.errors import BackscrollError
from hooks_installer.inline.presence import LOGINS_NAME
from hooks_installer.repository import find_repository, remote_path

DEFAULT_PROFILE = "default"
ENVIRONMENT_PROFILE = "environment"
# A proxy cannot reach a server at one of these.
LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")


class NotLoggedIn(BackscrollError):
    """No login applies to this folder."""


@dataclass(frozen=True)
class Login:
    url: str
    api_key: str = field(repr=False)
    profile: str = DEFAULT_PROFILE
    email: str = ""
    organization: str = ""
    folders: tuple[str, ...] = ()
    """With `remotes`, where this profile applies. A profile with neither applies elsewhere."""
    remotes: tuple[str, ...] = ()

    @property
    def fingerprint(self) -> str:
        """Names this key in files that must not hold it."""
        return hashlib.sha256(self.api_key.encode()).hexdigest()[:16]


def current_login(cwd: str | Path | None = None, remote: str = "") -> Login:
    """The login for a folder: the environment's, else the profile that fits it best."""
    url = os.environ.get("BACKSCROLL_URL", "").strip()
    key = os.environ.get("BACKSCROLL_API_KEY", "").strip()
    if url and key:
        return Login(server_url(url), checked_key(key), ENVIRONMENT_PROFILE)
    profiles = saved_logins()
    login = _best_profile(profiles, Path(cwd or os.getcwd()), remote)
    if login is None:
        where = " for this folder" if profiles else ""
        raise NotLoggedIn(
            f"Not logged in{where}. Run `backscroll login`, "
            "or set both BACKSCROLL_URL and BACKSCROLL_API_KEY."
        )
    if url:
        return replace(login, url=server_url(url))
    return Login(login.url, checked_key(key), ENVIRONMENT_PROFILE) if key else login


def known_logins() -> list[Login]:
    """Every login that this process could use."""
    logins = {login.fingerprint: login for login in saved_logins()}
    try:
        current = current_login(Path.home())
    except NotLoggedIn:
        return list(logins.values())
    return list(({current.fingerprint: current} | logins).values())


def saved_logins() -> list[Login]:
    try:
        return [
            Login(**saved | {rule: tuple(saved.get(rule, ())) for rule in ("folders", "remotes")})
            for saved in read_json(_logins_file()).get("profiles", [])
        ]
    except (TypeError, AttributeError) as error:
        raise BackscrollError(
            f"{_logins_file()} is damaged. Delete it and run `backscroll login`."
        ) from error


def save_login(login: Login) -> None:
    _write([*(other for other in saved_logins() if other.profile != login.profile), login])


def remove_login(profile: str) -> None:
    logins = saved_logins()
    if all(login.profile != profile for login in logins):
        raise NotLoggedIn(f"There is no profile named {profile!r}.")
    _write([login for login in logins if login.profile != profile])


def server_url(text: str) -> str:
    url = text.strip().rstrip("/").removesuffix("/api/v1")
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise BackscrollError(
            f"{text!r} is not a server address. Give one like https://backscroll.example.com."
        )
    return url


def checked_key(text: str) -> str:
    key = text.strip().lstrip("\ufeff")
    if not (key and key.isascii() and key.isprintable()) or " " in key:
        raise BackscrollError("That is not an API key. Paste the key alone, on one line.")
    return key


def _best_profile(profiles: list[Login], folder: Path, remote: str) -> Login | None:
    """The deepest folder wins, then the longest remote, then the default."""
    folders = [folder.resolve()]
    if any(login.folders or login.remotes for login in profiles) and (
        repository := find_repository(folder)
    ):
        folders.append(repository.main_root)
        remote = remote or repository.remote
    fits = [
        ((2, len(rule)), login)
        for login in profiles
        for rule in login.folders
        if any(path.is_relative_to(rule) for path in folders)
    ]
    fits += [
        ((1, len(rule)), login)
        for login in profiles
        for rule in login.remotes
        if remote and fnmatchcase(f"{remote_path(remote)}/", f"{remote_path(rule)}/*")
    ]
    fits += [
        ((0, int(login.profile == DEFAULT_PROFILE)), login)
        for login in profiles
        if not (login.folders or login.remotes)
    ]
    return max(fits, key=lambda fit: fit[0])[1] if fits else None


def _write(logins: list[Login]) -> None:
    write_json(_logins_file(), {"profiles": [asdict(login) for login in logins]}, durable=True)


def _logins_file() -> Path:
    return home() / LOGINS_NAME
