"""Turn a BERT or RoBERTa model's published weights into an 8-bit ONNX graph, without torch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

CONTRIB_OPS = {"DynamicQuantizeMatMul", "MultiHeadAttention", "Gelu"}


class Graph:
    def __init__(self, weights: Any, config: dict[str, Any]) -> None:
        self.weights, self.config = weights, config
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def weight(self, name: str) -> Any:
        return self.weights.get_tensor(next(k for k in self.weights.keys() if k.endswith(name)))  # noqa: SIM118

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add one operation. An input is an earlier result's name, or an array."""
        output, names = f"v{len(self.nodes)}", []
        for position, value in enumerate(inputs):
            names.append(value if isinstance(value, str) else f"{output}_{position}")
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(value, names[-1]))
        domain = "com.microsoft" if kind in CONTRIB_OPS else ""
        self.nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def embed(self, ids: str, name: str) -> str:
        table = self.weight(f"{name}_embeddings.weight").astype(np.float16)
        return self.op("Cast", self.op("Gather", table, ids), to=TensorProto.FLOAT)

    def linear(self, x: str, name: str) -> str:
        matrix = self.weight(f"{name}.weight").T
        scale = np.abs(matrix).max(axis=0) / 63  # seven bits: eight overflow on AVX2
        packed = np.round(matrix / scale).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", x, packed, scale, "", self.weight(f"{name}.bias"))

    def add_and_norm(self, x: str, y: str, name: str) -> str:
        gain, bias = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        epsilon = self.config["layer_norm_eps"]
        return self.op("LayerNormalization", self.op("Add", x, y), gain, bias, epsilon=epsilon)

    def layer(self, x: str, name: str) -> str:
        qkv = [self.linear(x, f"{name}.attention.self.{n}") for n in ("query", "key", "value")]
        seen = self.op("MultiHeadAttention", *qkv, num_heads=self.config["num_attention_heads"])
        seen = self.linear(seen, f"{name}.attention.output.dense")
        x = self.add_and_norm(x, seen, f"{name}.attention.output")
        wide = self.op("Gelu", self.linear(x, f"{name}.intermediate.dense"))
        return self.add_and_norm(x, self.linear(wide, f"{name}.output.dense"), f"{name}.output")

    def head(self, x: str) -> str:
        if self.config["architectures"][0].endswith("QuestionAnswering"):
            return self.linear(x, "qa_outputs")
        is_bert = self.config["model_type"] == "bert"
        first = self.op("Gather", x, np.array(0), axis=1)
        pooled = self.op(
            "Tanh", self.linear(first, "pooler.dense" if is_bert else "classifier.dense")
        )
        return self.linear(pooled, "classifier" if is_bert else "classifier.out_proj")


def convert(weights: Path, config_file: Path, target: Path) -> None:
    """The graph reads one unpadded sequence: its token ids, segment ids and positions from 0."""
    config = json.loads(config_file.read_bytes())
    graph = Graph(safe_open(weights, "numpy"), config)
    positions = graph.op(
        "Add", "positions", np.array(2 if config["model_type"] == "roberta" else 0)
    )
    x = graph.op("Add", graph.embed("ids", "word"), graph.embed(positions, "position"))
    x = graph.add_and_norm(x, graph.embed("segments", "token_type"), "embeddings")
    for number in range(config["num_hidden_layers"]):
        x = graph.layer(x, f"layer.{number}")
    output = helper.make_tensor_value_info(graph.head(x), TensorProto.FLOAT, None)
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, [1, "length"])
        for name in ("ids", "segments", "positions")
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=9,
    )
    # Weights in a file of their own are mapped into memory, not copied.
    onnx.save(model, target, save_as_external_data=True, location="weights")
