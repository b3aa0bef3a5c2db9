"""Train nnU-Net 2D on PROMISE12 for a fixed time, keeping its weights along the way.

Arguments: the data folder, the minutes allowed, then the held-out cases. The nnUNet_* variables name its folders.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import SimpleITK as sitk
import torch
from nnunetv2.run.run_training import get_trainer_from_args

DATASET = "Dataset001_Promise12"
# Its plan's batch fills a GPU. On a CPU more steps of a small batch learn faster.
CPU_BATCH_SIZE = 4
KEPT_AT = (1 / 8, 1 / 4, 1 / 2, 1)


def lay_out(source: Path, held_out: list[str]) -> list[str]:
    raw = Path(os.environ["nnUNet_raw"]) / DATASET  # noqa: SIM112
    cases = sorted(path.stem for path in source.glob("Case??.mhd"))
    for case in cases:
        part = "Ts" if case in held_out else "Tr"
        for name, target in ((case, f"images{part}/{case}_0000"), (f"{case}_segmentation", f"labels{part}/{case}")):
            (raw / target).parent.mkdir(parents=True, exist_ok=True)
            sitk.WriteImage(sitk.ReadImage(source / f"{name}.mhd"), raw / f"{target}.nii.gz")
    training = [case for case in cases if case not in held_out]
    description = {"channel_names": {"0": "T2"}, "labels": {"background": 0, "gland": 1}, "file_ending": ".nii.gz"}
    (raw / "dataset.json").write_text(json.dumps(description | {"numTraining": len(training)}))
    return training


def preprocess(on_gpu: bool) -> None:
    threads = os.environ["OMP_NUM_THREADS"]
    command = [str(Path(sys.executable).with_name("nnUNetv2_plan_and_preprocess")), "-d", "1", "-c", "2d"]
    subprocess.run([*command, "-npfp", threads, "-np", threads], check=True)
    plans_file = Path(os.environ["nnUNet_preprocessed"]) / DATASET / "nnUNetPlans.json"  # noqa: SIM112
    if not on_gpu:
        plans = json.loads(plans_file.read_text())
        plans["configurations"]["2d"]["batch_size"] = CPU_BATCH_SIZE
        plans_file.write_text(json.dumps(plans))


def train(on_gpu: bool, started: float, allowed_s: float) -> None:
    """Its own steps, without its validation passes, and with its schedule spread over the time allowed."""
    if not on_gpu:
        os.environ["nnUNet_n_proc_DA"] = "0"  # noqa: SIM112  # its twelve loaders would crowd out the network
    trainer = get_trainer_from_args(DATASET, "2d", "all", device=torch.device("cuda" if on_gpu else "cpu"))
    trainer.on_train_start()
    trainer.network.train()
    steps = 0
    kept: list[dict[str, object]] = []
    for share in KEPT_AT:
        while (spent := (time.monotonic() - started) / allowed_s) < share:
            trainer.lr_scheduler.step(spent * trainer.num_epochs)
            trainer.train_step(next(trainer.dataloader_train))
            steps += 1
        kept.append({"checkpoint": f"kept{len(kept)}.pth", "seconds": time.monotonic() - started, "steps": steps})
        trainer.save_checkpoint(f"{trainer.output_folder}/{kept[-1]['checkpoint']}")
        print(kept[-1], flush=True)
    trainer.on_train_end()
    (Path(os.environ["nnUNet_results"]) / "kept.json").write_text(json.dumps(kept))  # noqa: SIM112


if __name__ == "__main__":
    lay_out(Path(sys.argv[1]), held_out=sys.argv[3:])
    started, on_gpu = time.monotonic(), torch.cuda.is_available()
    preprocess(on_gpu)
    train(on_gpu, started, allowed_s=60 * float(sys.argv[2]))
