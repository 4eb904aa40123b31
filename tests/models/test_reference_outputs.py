"""Each model, given the reference implementation's weights, gives the reference's outputs."""

import json
import re

import numpy as np
import pytest
import torch

from benchmarks.timing import prepared
from tsbench.models.assemble import assemble
from tsbench.models.heads.categorical import CategoricalHead
from tsbench.models.heads.point import PointHead
from tsbench.models.networks.dlinear import DLinear
from tsbench.models.networks.itransformer import ITransformer
from tsbench.models.networks.patchtst import PatchTST
from tsbench.models.networks.timemixer import TimeMixer
from tsbench.models.networks.timesnet import TimesNet
from tsbench.models.networks.timexer import TimeXer
from tsbench.models.networks.transformer import Transformer
from tsbench.spec import Inputs, Spec

HOURLY = ("hour", "day_of_week", "day", "day_of_year")
FORECAST = Spec("future", 96, 24, 7, 7, calendar=HOURLY)
ENCODER = {
    r"encoder\.attn_layers": "backbone.encoder",
    r"encoder\.layers": "backbone.layers",
    r"encoder\.norm(\.1)?": "backbone.norm",
    "self_attention": "attention",
    "cross_attention": "cross",
    "_projection": "",
    "conv1": "feed_forward.0",
    "conv2": "feed_forward.3",
    "norm1": "attention_norm",
    r"^(head\.linear|projection)": "readout.linear",
}


class Reference:
    def __init__(self, path):
        arrays = np.load(path)
        self.config = json.loads(str(arrays["config"]))
        self.arrays = {key: torch.from_numpy(arrays[key]) for key in arrays if key != "config"}
        self.weights = {key[7:]: value for key, value in self.arrays.items() if key.startswith("weight/")}
        self.sizes = [self.config.get(key) for key in ("d_model", "d_ff", "e_layers", "n_heads")]

    def renamed(self, names):
        state = {}
        for key, value in self.weights.items():
            for old, new in names.items():
                key = re.sub(old, new, key)
            state[key] = value
        return state

    def inputs(self):
        x, time = self.arrays["x"], self.arrays.get("time")
        observed = self.arrays.get("observed", torch.ones_like(x)).bool()
        observed = observed if observed.dim() == 3 else observed[..., None].expand_as(x)
        return Inputs(x, observed, time, None if time is None else torch.zeros(4, 96, 5))

    def check(self, model, state, output="output", training=False, cells=slice(None)):
        predictor = assemble(model, (CategoricalHead if model.spec.classes else PointHead)(model.spec))
        state = state | {"least_scale": predictor.least_scale}  # 0, unless it is fitted to short series
        predictor.load_state_dict({key: state[key].reshape(own.shape) for key, own in predictor.state_dict().items()})
        predictor.train(training)
        with torch.no_grad():
            if model.spec.classes:
                answer = predictor.output(self.inputs()).parameters.flatten(1)
            else:
                answer = predictor.predict(self.inputs()).point
        torch.testing.assert_close(
            answer[..., cells], self.arrays[output][..., : answer.shape[-1]][..., cells], atol=1e-4, rtol=0
        )


@pytest.mark.parametrize(
    ("name", "spec", "output"),
    [
        ("forecast", FORECAST, "output"),
        ("forecast", FORECAST, "output_pooled_periods"),
        ("imputation", Spec("window", 96, 96, 7, 7, calendar=HOURLY), "output"),
        ("anomaly", Spec("window", 96, 96, 7, 7), "output"),
        ("classification", Spec("label", 29, 1, 7, 1, classes=5), "output"),
    ],
)
def test_timesnet(reference_dir, name, spec, output):
    reference = Reference(reference_dir / f"timesnet_{name}.npz")
    names = {
        "layer_norm": "backbone.norm",
        "predict_linear": "backbone.extend",
        "projection": "readout.linear",
    }
    state = reference.renamed(names | {r".*temporal_embedding\.embed": "backbone.calendar.linear"})
    state["backbone.value.weight"] = state["enc_embedding.value_embedding.tokenConv.weight"].permute(2, 1, 0)
    for block in range(2):
        for theirs, ours in ((0, "expand"), (2, "reduce")):
            old, new = f"model.{block}.conv.{theirs}.kernels", f"backbone.blocks.{block}.{ours}"
            state[f"{new}.biases"] = torch.stack([state[f"{old}.{k}.bias"] for k in range(6)])
            state |= {f"{new}.kernels.{k}": state[f"{old}.{k}.weight"].permute(2, 3, 1, 0) for k in range(6)}
    model = TimesNet(spec, *reference.sizes[:3], top_k=3, dropout=0)
    reference.check(model, state, output, training="pooled" in output)


def test_trajectory_transformer(reference_dir):
    reference = Reference(reference_dir / "trajectory_transformer.npz")
    names = {
        r"model\.encoder\.layers": "backbone.encoder",
        r"model\.encoder\.norm": "backbone.encoder.2",
        r"model\.decoder\.layers": "backbone.decoder",
        r"model\.decoder\.norm": "backbone.decoder_norm",
        r"model\.src_embed\.0\.lut": "backbone.embedding",
        r"model\.tgt_embed\.0\.lut": "feedback.embedding",
        "self_attn": "attention",
        "src_attn": "cross",
        r"(decoder\.\d)\.sublayer\.1\.norm": r"\1.cross_norm",
        r"sublayer\.0\.norm": "attention_norm",
        r"sublayer\.\d\.norm": "feed_forward_norm",
        "w_1": "0",
        "w_2": "3",
        "b_2": "bias",
    }
    state = reference.renamed(names | {f"linears.{i}": name for i, name in enumerate(["query", "key", "value", "out"])})
    state |= {key.replace("a_2", "weight"): value * (15 / 16) ** 0.5 for key, value in state.items() if "a_2" in key}
    for part in ("weight", "bias"):
        state[f"readout.linear.{part}"], state[f"flag.{part}"] = state[f"model.generator.proj.{part}"].split([2, 1])
    spec = Spec("future", 7, 12, 2, 2, joint=True)
    reference.check(Transformer(spec, 16, 32, 2, 4, predict_start_flag=True), state)


def test_dlinear(reference_dir):
    reference = Reference(reference_dir / "dlinear_forecast.npz")
    weights, biases = (
        [reference.weights[f"Linear_{p}.{kind}"] for p in ("Seasonal", "Trend")] for kind in ("weight", "bias")
    )
    reference.check(
        DLinear(FORECAST),
        {"readout.linear.weight": torch.cat(weights, 1), "readout.linear.bias": sum(biases)},
    )


@pytest.mark.parametrize(("name", "model"), [("patchtst", PatchTST), ("itransformer", ITransformer)])
def test_encoders(reference_dir, name, model):
    reference = Reference(reference_dir / f"{name}_forecast.npz")
    state = reference.renamed(ENCODER | {"norm2": "feed_forward_norm", r".*value_embedding": "backbone.embedding"})
    reference.check(model(FORECAST, *reference.sizes), state)


def test_timexer(reference_dir):
    reference = Reference(reference_dir / "timexer_forecast.npz")
    names = {
        "norm2": "cross_norm",
        "norm3": "feed_forward_norm",
        "en_embedding.value_embedding": "backbone.embedding",
        "en_embedding.glb_token": "backbone.global_token",
        "ex_embedding.value_embedding": "backbone.covariate_embedding",
    }
    reference.check(TimeXer(FORECAST, *reference.sizes), reference.renamed(ENCODER | names))


def test_timemixer(reference_dir):
    reference = Reference(reference_dir / "timemixer_forecast.npz")
    names = {
        "pdm_blocks": "backbone.blocks",
        "mixing_multi_scale_season.down_sampling_layers": "down",
        "mixing_multi_scale_trend.up_sampling_layers.0": "up.1",
        "mixing_multi_scale_trend.up_sampling_layers.1": "up.0",
        "out_cross_layer.0": "expand",
        "out_cross_layer.2": "reduce",
        "enc_embedding.temporal_embedding.embed": "backbone.time",
        "predict_layers": "backbone.predictors",
        "projection_layer": "readout.linear",
    }
    state = reference.renamed(names)
    state["backbone.value.weight"] = state["enc_embedding.value_embedding.tokenConv.weight"].permute(2, 1, 0)
    state["readout.linear.bias"] = 3 * state["readout.linear.bias"]  # the reference adds it at each scale
    for ours, theirs in (("gain", "weight"), ("shift", "bias")):
        state[f"backbone.{ours}"] = torch.stack([state[f"normalize_layers.{i}.affine_{theirs}"] for i in range(3)])
    # The reference gives channel c of window b the dates of window (7 b + c) mod 4, so its forecasts depend on
    # batch mates. tsbench gives each window its own, and matches when handed the dates that the reference used.
    time = reference.arrays["time"]
    for channel in range(7):
        reference.arrays["time"] = time[(7 * torch.arange(4) + channel) % 4]
        reference.check(TimeMixer(FORECAST, *reference.sizes[:3], halvings=2), state, cells=channel)


@pytest.mark.parametrize(
    ("experiment", "count"),
    [
        ("timesnet_etth1", 605_479),
        ("timesnet_imputation", 586_855),
        # Less the reference's unused time map of 4 d weights.
        ("timesnet_m4", 586_699 - 64),
        ("timesnet_msl", 75_223 - 32),
        ("timesnet_uea protocol=published", 591_161 - 64),
        ("transformer_zara1", 31_550_467),
    ],
)
def test_parameter_counts(data_dir, experiment, count):
    parts = prepared(f"experiment={experiment}")
    with torch.device("meta"):
        assert sum(weight.numel() for weight in parts.predictor(parts.spec).parameters()) == count
