"""The scripts of the release workflow, on the static binary."""

import hashlib
import re
import shutil
import tarfile
import tempfile
import unittest
from pathlib import Path

from exporter import STATIC_BINARY
from harness import ROOT, run

URL = "https://example.com/team/project/releases/download/v1"
IMAGE = "example.com/team/project"


class Release(unittest.TestCase):
    def test_a_tag_must_be_the_version(self):
        self.assertIn("the tag is v0.0.1", run(ROOT / "packaging/version.sh", "v0.0.1", codes=(1,)).stderr)

    def test_the_downloads_work_without_the_repository(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        version = run(ROOT / "packaging/version.sh").stdout.strip()
        krew, archive = sorted(map(Path, run(ROOT / "packaging/archives.sh", STATIC_BINARY, folder).stdout.split()))
        shutil.copy(krew, folder / f"nodegroup-status-{version}-darwin-arm64-krew.tar.gz")
        run(ROOT / "packaging/release.sh", folder, URL, IMAGE)

        sums = dict(line.split()[::-1] for line in (folder / "SHA256SUMS").read_text().splitlines())
        files = [it for it in folder.iterdir() if it.name != "SHA256SUMS"]
        self.assertEqual(sums, {it.name: hashlib.sha256(it.read_bytes()).hexdigest() for it in files})
        pattern = rf'os: (\w+), arch: (\w+)}}\s+uri: {URL}/(\S+)\s+sha256: "(\w+)"'
        platforms = re.findall(pattern, (folder / "nodegroup-status.yaml").read_text())
        self.assertEqual([os for os, *_ in platforms], ["darwin", "linux"])
        for os, arch, name, digest in platforms:
            self.assertEqual((name, digest), (f"nodegroup-status-{version}-{os}-{arch}-krew.tar.gz", sums[name]))

        with tarfile.open(archive) as unpacked:
            unpacked.extractall(folder)
        home = folder / archive.name.removesuffix(".tar.gz")
        plugin = ["kubectl", "nodegroup-status", ROOT / "testdata/cluster/kubectl.json"]
        path = f"{home}:{Path(shutil.which('kubectl')).parent}"
        self.assertIn("6 node groups", run(*plugin, env={"PATH": path}).stdout)

        for values, image in [
            ("mode=observe", f"{IMAGE}:{version}-exporter"),
            ("mode=write,sources=vsphere", f"{IMAGE}:{version}"),
            ("mode=write,sources=kops", f"{IMAGE}:{version}-openstack"),
            ("image.repository=own", f"own:{version}"),
        ]:
            manifests = run("helm", "template", folder / f"nodegroup-status-{version}.tgz", "--set", values).stdout
            self.assertIn(f'image: "{image}"', manifests)
