"""A PostgreSQL cluster in a temporary folder, which listens on a Unix socket only."""

import os
import pwd
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

USER, PASSWORD = "scribe", "marked-password"


def server_programs():
    """The folder that holds `initdb`. Debian keeps it off the PATH."""
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    found = shutil.which("initdb", path=os.pathsep.join([*os.get_exec_path(), *debian]))
    return found and Path(found).resolve().parent


class PostgresServer:
    def __init__(self, programs):
        self._programs, self._account = programs, {}
        if os.geteuid() == 0:  # The server refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def __enter__(self):
        # Not under pytest's folder: only its owner may enter that, and a socket's path is short.
        self.folder = Path(tempfile.mkdtemp(prefix="pg", dir="/tmp"))
        (self.folder / "password").write_text(PASSWORD)
        if self._account:
            for path in self.folder, self.folder / "password":
                os.chown(path, self._account["user"], self._account["group"])
        options = "--auth=scram-sha-256 --pwfile=password --encoding=UTF8 --no-locale --no-sync"
        self._run("initdb", "--pgdata=data", f"--username={USER}", *options.split())
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write(f"unix_socket_directories = '{self.folder}'\nlisten_addresses = ''\n")
            settings.write("port = 5432\nfsync = off\n")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "start", "--pgdata=data", "--log=log")

    def stop(self):
        self._run("pg_ctl", "stop", "--pgdata=data", "--mode=fast")

    def url(self, database, password=PASSWORD):
        login = f"{USER}:{password}" if password else USER
        return f"postgresql://{login}@/{database}?host={self.folder}&port=5432"

    def execute(self, statement):
        import psycopg

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self, options=""):
        name = f"night_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def _run(self, program, *words):
        command = [self._programs / program, *words]
        ran = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, **self._account
        )
        assert ran.returncode == 0, ran.stderr
