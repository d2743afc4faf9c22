import shutil
from pathlib import Path

import pytest

from backend.archive.projects import identify
from hooks_installer.capture import labels_for
from hooks_installer.repository import remote_path
from tests.support.machine import git, write


def repository(folder):
    git(folder, "init", "--initial-branch=main")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    return folder


def project(folder):
    return identify(labels_for(folder)).name


def test_clones_and_worktrees_are_one_project_and_namesakes_are_two(tmp_path):
    repo, other = repository(tmp_path / "repo"), repository(tmp_path / "other/repo")
    (repo / "web").mkdir()
    for name in ("seen", "never-seen"):
        git(repo, "worktree", "add", tmp_path / name)
    for name in ("clone", "detached-clone"):
        git(tmp_path, "clone", repo, name)
    git(tmp_path / "detached-clone", "remote", "remove", "origin")
    assert labels_for(tmp_path / "seen")["branch"] == "seen"
    for name in ("seen", "never-seen"):
        git(repo, "worktree", "remove", tmp_path / name)

    names = ("repo", "repo/web", "repo/gone", "seen", "never-seen/web", "clone", "detached-clone")
    assert {project(tmp_path / name) for name in names} == {project(repo)}
    assert project(repo).startswith("repo-") and project(other) != project(repo)
    assert labels_for(tmp_path / "never-seen/web")["repository_root"] == str(
        tmp_path / "never-seen"
    )


def test_a_remote_loses_its_credentials_and_a_monorepo_names_its_parts(tmp_path):
    repo = repository(tmp_path / "mono")
    git(repo, "remote", "add", "fork", "git@example.com:someone/mono.git")
    git(repo, "remote", "add", "origin", "https://me:p@ss@example.com/acme/mono.git?token=t")
    parts = '[projects]\n"services" = "services"\n"services/api" = "api"\n'
    write(repo / ".backscroll.toml", parts)
    assert labels_for(repo) == {
        "cwd": str(repo),
        "repository_root": str(repo),
        "branch": "main",
        "remote": "https://example.com/acme/mono.git",
    }
    deep = repo / "services/api/src"
    deep.mkdir(parents=True)
    assert project(repo / "services/apiary") == "example.com/acme/mono/services"
    assert project(deep) == "example.com/acme/mono/api"
    shutil.rmtree(repo)
    assert project(deep) == "example.com/acme/mono/api"


def test_a_home_folder_kept_in_git_does_not_swallow_the_folders_in_it():
    home = repository(Path.home())
    assert labels_for(home / "notes") == {"cwd": str(home / "notes")}


@pytest.mark.parametrize(
    "remote",
    [
        "git@GitHub.com:acme/shop.git",
        "ssh://git@github.com:22/acme/shop",
        "https://token@github.com/acme/shop.git/",
        "github.com/acme/shop",
    ],
)
def test_every_spelling_of_a_remote_is_the_same(remote):
    assert remote_path(remote) == "github.com/acme/shop"
