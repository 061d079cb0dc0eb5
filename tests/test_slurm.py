"""`snakemake --profile slurm` against a real Slurm, judged by Slurm's own records."""

import os
import re
import shutil
import subprocess
import sys
import time

import psutil
import pytest
import torch

import slurm
import tiny

pytestmark = pytest.mark.skipif(bool(slurm.why_unavailable()), reason=str(slurm.why_unavailable()))

EXPERIMENTS = {"e": tiny.experiment(methods=["fine-tuning", "feature-extraction"], tuning="quick")}


@pytest.fixture
def cluster():
    with slurm.cluster() as env:
        yield env


def study(folder, checkpoint, **more):
    """As the default config, so that the command is the one that users type."""
    tiny.study(folder, {"tiny": checkpoint()}, **more)
    shutil.move(folder / "study.yaml", folder / "config/config.yaml")
    return folder


def set_partitions(folder, cpu, gpu):
    profile = folder / "slurm/config.yaml"
    text = profile.read_text()
    for name in (cpu, gpu):
        text = text.replace("slurm_partition: null", f"slurm_partition: {name}", 1)
    profile.write_text(text)


def by_rule(cluster):
    records = slurm.jobs(cluster).values()
    return {re.match(r"rule_(\w+?)_wildcards", job["Comment"])[1]: job for job in records}


def test_a_study_reaches_its_report_with_the_profile_as_shipped(cluster, tmp_path, checkpoint):
    folder = study(tmp_path / "study", checkpoint, experiments=EXPERIMENTS, device="cpu")
    tiny.snakemake(folder, "--profile", "slurm", env=cluster)
    assert (folder / "results/report.html").exists()
    assert tiny.MARKER not in str(slurm.jobs(cluster))
    jobs = by_rule(cluster)
    assert set(jobs) == {"encode", "search", "search_frozen", "train", "train_frozen"}
    for rule, job in jobs.items():
        assert (job["JobState"], job["Partition"]) == ("COMPLETED", "batch")
        assert job["CPUs/Task"] == ("1" if rule.endswith("frozen") else "2")
        assert not any("gpu" in value for key, value in job.items() if "tres" in key.lower())


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_gpu_jobs_ask_for_one_gpu_and_stop_when_it_is_unusable(cluster, tmp_path, checkpoint):
    experiments = EXPERIMENTS | {"default": tiny.experiment(tuning="default")}
    folder = study(tmp_path / "study", checkpoint, experiments=experiments)
    set_partitions(folder, "cpu", "gpu")
    output = tiny.snakemake(folder, "--profile", "slurm", env=cluster, fails=True)
    assert "failed: train of tiny on letters, fine-tuning, default, seed 1" in output
    assert "why: this job needs a GPU and found no usable one" in output
    jobs = by_rule(cluster)
    assert set(jobs) == {"encode", "search", "train"}
    for job in jobs.values():
        assert (job["JobState"], job["Partition"]) == ("FAILED", "gpu")
        assert job["TresPerJob"] in ("gres:gpu:1", "gres/gpu:1")
        assert (job["MinMemoryNode"], job["TimeLimit"]) == ("3500M", "00:11:00")

    # Once the features exist, the head's jobs follow on the other partition, without a GPU.
    features = re.search(r"results/features/\S+?/finished", output)[0]
    tiny.snakemake(folder, features, "--cores", 2)
    tiny.snakemake(folder, "--profile", "slurm", "--until", "search_frozen", env=cluster)
    frozen = by_rule(cluster)["search_frozen"]
    assert (frozen["JobState"], frozen["Partition"]) == ("COMPLETED", "cpu")
    assert "TresPerJob" not in frozen


def test_check_knows_the_partitions(cluster, tmp_path, checkpoint, befund, monkeypatch):
    monkeypatch.chdir(study(tmp_path / "study", checkpoint))
    for name, value in cluster.items():
        monkeypatch.setenv(name, value)
    assert "training goes to partition batch" in befund("check")[1]
    set_partitions(tmp_path / "study", "bacth", "cpu")
    error = befund("check")[2]
    assert "no partition 'bacth'; did you mean 'batch'?" in error
    assert "partition 'cpu' has no GPUs" in error


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def test_a_run_survives_its_time_limit_scancel_and_a_second_snakemake(
    cluster, tmp_path, checkpoint
):
    experiments = {
        "e": tiny.experiment(tuning="default", settings={"epochs": 150, "batch_size": 4})
    }
    more = {"experiments": experiments, "device": "cpu", "checkpoint_minutes": 0.01}
    folder = study(tmp_path / "study", checkpoint, **more)
    calm = shutil.copytree(folder, tmp_path / "calm", symlinks=True)
    command = [sys.executable, "-m", "snakemake", "--profile", "slurm", "--until", "train"]

    def start():
        log = (tmp_path / "snakemake.log").open("w")
        return subprocess.Popen(
            command, cwd=folder, env=os.environ | cluster, stdout=log, stderr=log
        )

    def logged(words):
        return any(words in log.read_text() for log in folder.glob("results/logs/train/*"))

    def trainer():
        found = (
            p
            for p in psutil.process_iter(["cmdline"])
            if (p.info["cmdline"] or [])[2:4] == ["job", "train"]
        )
        return next(p for p in found if p.cwd() == str(folder))

    snakemake = start()
    wait_for(lambda: logged("epoch 2 of"))
    [job] = slurm.jobs(cluster)
    trainer().suspend()  # Slurm looks at time limits twice a minute, and wakes whom it signals.
    slurm.ask(cluster, "scontrol", "update", f"JobId={job}", "TimeLimit=5")
    wait_for(lambda: slurm.jobs(cluster)[job]["Restarts"] == "1")
    slurm.ask(cluster, "scontrol", "update", f"JobId={job}", "TimeLimit=20")
    wait_for(lambda: logged("going on after step"))

    slurm.ask(cluster, "scancel", job)
    assert snakemake.wait(120) == 1
    assert "stopped from outside" in (tmp_path / "snakemake.log").read_text()

    next(folder.glob("results/logs/train/*")).unlink()
    snakemake = start()
    wait_for(lambda: logged("going on after step"))
    (first := trainer()).suspend()
    snakemake.kill()
    tiny.snakemake(folder, "--unlock")
    snakemake = start()
    wait_for(lambda: logged("waiting for the job"))
    first.resume()
    assert snakemake.wait(180) == 0
    assert logged("an earlier job has done this")

    tiny.snakemake(calm, "--cores", 2, "--until", "train")
    files = ["results/runs/*/test-*.parquet", "results/**/*.safetensors"]
    disturbed, expected = (
        [f.read_bytes() for p in files for f in root.glob(p)] for root in (folder, calm)
    )
    assert len(expected) == 2
    assert disturbed == expected
