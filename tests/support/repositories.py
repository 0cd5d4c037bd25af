import subprocess


def git(folder, *arguments):
    settings = ["-c", "user.name=a", "-c", "user.email=a@b.test", "-c", "protocol.file.allow=always"]
    return subprocess.run(["git", *settings, *arguments], cwd=folder, check=True, capture_output=True).stdout
