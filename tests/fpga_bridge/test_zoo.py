"""`make demo-zoo`."""
import re
import subprocess


def test_every_kind_of_device_shares_one_job(root):
    printed = subprocess.run([root / "bench/zoo"], stdout=subprocess.PIPE, text=True, check=True).stdout
    shares = re.findall(r"^(.+?) +(\w+) +[1-9][\d,]+$", printed, re.M)
    assert {kind for _, kind in shares} >= {"cpu", "mpi", "mailbox", "serial", "browser"}
    assert {name for name, kind in shares if kind == "serial"} == {"fpga", "arduino"}
    zoo, alone = re.findall(r"^digest of .*: +(\w{32})$", printed, re.M)
    assert zoo == alone
