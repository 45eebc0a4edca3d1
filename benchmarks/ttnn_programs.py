"""Generates mesh programs: a tensor is split over chips, goes through some layers, and is read.

The generator follows the per-chip shape so that most steps are valid. At each choice it may slip,
as a person would. It does not say which programs fail: only the mock cluster does.
"""

import math
import random

MESHES = [(1, 2), (1, 2), (1, 2), (1, 4), (1, 4), (2, 2), (2, 2), (1, 1), (1, 8), (2, 4)]
TILE, ROWS = "ttnn.TILE_LAYOUT", "ttnn.ROW_MAJOR_LAYOUT"
HEAD = """\
import torch
import ttnn


def put(mesh, shape, mapper=None, dtype=ttnn.bfloat16, layout=ttnn.TILE_LAYOUT):
    return ttnn.from_torch(torch.zeros(shape), dtype, layout=layout, device=mesh, \
mesh_mapper=mapper)


"""


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.mesh = self.pick(MESHES)
        self.chips = math.prod(self.mesh)
        self.lines = []
        self.shape = []
        # Each program may slip once, at one of its first choices.
        self._until_slip = self.random.randrange(1, 24)

    def slip(self, right, *wrong):
        self._until_slip -= 1
        return right if self._until_slip else self.pick(wrong)

    def add(self, *lines):
        self.lines += lines

    def tensor(self, shape, mapper=None, layout=TILE, dtype="bfloat16"):
        layout, dtype = self.slip(
            (layout, dtype),
            (ROWS if layout == TILE else TILE, dtype),
            (layout, self.pick(["float32", "int32", "uint32", "bfloat8_b"])),
            (layout, "host"),
        )
        mesh, dtype = ("None", "bfloat16") if dtype == "host" else ("mesh", dtype)
        return f"put({mesh}, {list(shape)}, {mapper}, ttnn.{dtype}, {layout})"

    def size(self, right):
        return self.slip(
            right, right * max(self.chips, 2), right + 32, max(right // 2, 1), right + 3
        )

    def dim(self, right):
        return self.slip(
            right, len(self.shape), -len(self.shape) - 2, (right + 1) % len(self.shape)
        )

    def text(self):
        if self.chips == 8:
            self.add("ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D)")
        small = self.pick([", l1_small_size=32768"] * 3 + [""])
        self.add(f"mesh = ttnn.open_mesh_device(ttnn.MeshShape{self.mesh}{small})")
        self.upload()
        steps = [
            self.unary, self.binary, self.linear, self.linear, self.reshape, self.reorder,
            self.concat, self.norm, self.reduce, self.cut, self.free, self.shard_over_cores,
            self.attention, self.convolution, self.embedding,
            *[self.collective] * 8 * (self.chips == 8),
        ]  # fmt: skip
        for _ in range(self.random.randint(2, 4)):
            self.pick(steps)()
        self.read()
        return HEAD + "\n".join(self.lines) + "\n"

    def upload(self):
        self.shape = [
            *self.pick([[1, 1], [2, 1], [1, 2], [2], [1]]),
            self.pick([32, 64, 20]),
            self.pick([64, 128, 96]),
        ]
        whole, kind = list(self.shape), self.pick(["line", "line", "grid", "copy"])
        dims = self.random.sample(range(len(whole)), 2)
        if kind == "line":
            whole[dims[0]] = self.size(whole[dims[0]] * self.chips)
            mapper = f"ttnn.ShardTensorToMesh(mesh, {self.dim(dims[0])})"
        elif kind == "grid":
            dims[0] = self.pick([dims[0], None])
            for dim, chips in zip(dims, self.mesh, strict=True):
                if dim is not None:
                    whole[dim] *= chips
            grid = self.slip(self.mesh, self.mesh[::-1], (4, 8))
            dims = self.slip(tuple(dims), (dims[1], dims[1] - len(whole)), tuple(dims[::-1]))
            mapper = f"ttnn.ShardTensor2dMesh(mesh, {grid}, {dims})"
        else:
            mapper = self.pick([None, "ttnn.ReplicateTensorToMesh(mesh)"])
        self.add(f"x = {self.tensor(whole, mapper)}")

    def unary(self):
        self.add(f"x = ttnn.{self.pick(['relu', 'gelu', 'silu', 'exp', 'sigmoid', 'neg'])}(x)")
        if self.pick([True, False]):
            self.add(f"x = ttnn.softmax(x, dim={self.dim(-1)})")

    def binary(self):
        other = [*self.pick([self.shape[:-1], [1], []]), self.size(self.shape[-1])]
        self.add(f"y = {self.tensor(other)}")
        self.add(
            self.pick(["x = x + y", "x = ttnn.mul(x, y)", "x = ttnn.subtract(x, y)", "x = 2 * x"])
        )

    def linear(self):
        width, split = self.pick([32, 64, 96]), self.pick([None, -1, -2])
        weight = [*self.slip([], [3], [1, 2]), self.size(self.shape[-1]), width]
        mapper = split and f"ttnn.ShardTensorToMesh(mesh, {self.slip(split, -3 - split)})"
        if split:
            weight[split] *= self.chips
        self.add(f"w = {self.tensor(weight, mapper)}")
        if self.pick([True, False]):
            keyword = self.slip("bias=", "", "b=")
            self.add(f"x = ttnn.linear(x, w, {keyword}{self.tensor([1, self.size(width)])})")
        else:
            self.add(self.pick(["x = x @ w", "x = ttnn.matmul(x, w)"]))
        self.shape[-1] = width

    def reshape(self):
        *batch, rows, width = self.shape
        count = math.prod(batch)
        self.shape = self.pick(
            [[1, count, rows, width], [1, 1, count * rows, width], [count, width, rows]]
        )
        asked = [*self.shape[:-1], self.size(self.shape[-1])]
        asked[self.pick([0, 1])] = self.pick([-1, None])
        asked = [size or right for size, right in zip(asked, self.shape, strict=True)]
        self.add(f"x = ttnn.{self.slip('reshape', 'view')}(x, {asked})")

    def reorder(self):
        if self.pick([True, False]):
            self.add(f"x = ttnn.transpose(x, {self.dim(-2)}, -1)")
            self.shape[-2:] = self.shape[:-3:-1]
        else:
            order = [1, 0, *range(2, len(self.shape))]
            self.add(f"x = ttnn.permute(x, {self.slip(order, order[1:], [*order, len(order)])})")
            self.shape = [self.shape[axis] for axis in order]

    def concat(self):
        dim, other = self.pick([0, -1, -2]), [*self.shape[:-1], self.size(self.shape[-1])]
        self.add(f"x = ttnn.concat([x, {self.tensor(other)}], dim={self.dim(dim)})")
        self.shape[dim] *= 2

    def norm(self):
        weight = self.tensor([1, self.size(self.shape[-1])])
        self.add(f"x = ttnn.{self.pick(['layer_norm', 'rms_norm'])}(x, weight={weight})")

    def reduce(self):
        self.add(
            f"y = ttnn.{self.pick(['sum', 'mean', 'max'])}(x, dim={self.dim(-1)}, keepdim=True)"
        )
        self.add("x = x - y")

    def cut(self):
        end = max(self.shape[-1] // 2, 1)
        self.add(f"x = x[..., : {self.slip(end, end * 2 + 64, end * 2 + 1)}]")
        self.shape[-1] = end

    def free(self):
        same = f"ttnn.to_layout(x, {TILE})", f"ttnn.reshape(x, {[1, *self.shape]})"
        self.add(f"y = {self.pick([*same, 'ttnn.relu(x)'])}")
        self.add(self.pick(["ttnn.deallocate(y)", "y.deallocate()", "y.deallocate()", "del y"]))
        self.add("z = ttnn.abs(x)", self.slip("ttnn.deallocate(x)", "ttnn.deallocate(z)"), "x = z")

    def shard_over_cores(self):
        shape = [*self.shape[:-1], self.size(self.shape[-1])]
        grid = f"ttnn.CoreGrid(y=1, x={self.pick([1, 1, 2])})"
        strategy = f"ttnn.ShardStrategy.{self.pick(['HEIGHT', 'WIDTH', 'BLOCK'])}"
        self.add(f"memory = ttnn.create_sharded_memory_config({shape}, {grid}, {strategy})")
        self.add(
            "x = ttnn.to_memory_config(ttnn.to_memory_config(x, memory), ttnn.DRAM_MEMORY_CONFIG)"
        )

    def attention(self):
        heads, shared, chips = self.pick([2, 4]), self.pick([1, 2]), self.chips
        fused = [1, 1, 32, (heads + 2 * shared) * 32 * chips]
        self.add(f"qkv = {self.tensor(fused, 'ttnn.ShardTensorToMesh(mesh, 3)')}")
        counts = self.slip(
            (heads, shared), (heads * chips, shared * chips), (heads, 0), (heads + 1, shared)
        )
        turned = self.slip(False, True)
        self.add(
            f"q, k, v = ttnn.experimental.nlp_create_qkv_heads(qkv, num_heads={counts[0]}, "
            f"num_kv_heads={counts[1]}, transpose_k_heads={turned})"
        )
        mask = f", attn_mask={self.tensor([1, 1, 32, self.size(32)])}"
        mask += f", is_causal={self.slip(False, True)}"
        self.add(
            f"x = ttnn.transformer.scaled_dot_product_attention(q, k, v{self.pick(['', mask])})"
        )
        self.add("x = ttnn.experimental.nlp_concat_heads(x)")
        self.shape = [1, 1, 32, heads * 32]

    def convolution(self):
        images = self.tensor([2 * self.chips, 8, 8, 16], "ttnn.ShardTensorToMesh(mesh, 0)", ROWS)
        bias = self.slip([1, 1, 1, 32], [32], [1, 1, 1, 64])
        self.add(
            f"w, b = (put(None, shape, layout={ROWS}) for shape in ([32, 16, 3, 3], {bias}))",
            f"x = ttnn.conv2d(input_tensor={images}, weight_tensor=w, bias_tensor=b, device=mesh, "
            f"in_channels=16, out_channels=32, batch_size={self.slip(2, 2 * self.chips, 0)}, "
            "input_height=8, input_width=8, kernel_size=(3, 3), stride=(1, 1), padding=(1, 1))",
            "x = ttnn.to_memory_config(x, ttnn.DRAM_MEMORY_CONFIG)",
        )
        self.shape = [1, 1, 128, 32]

    def embedding(self):
        ids = self.tensor([2, 32], layout=ROWS, dtype="uint32")
        table = self.tensor([50, 64 * self.chips], "ttnn.ShardTensorToMesh(mesh, -1)", ROWS)
        self.add(f"x = ttnn.embedding({ids}, {table}{self.slip(f', layout={TILE}', '')})")
        self.shape = [2, 32, 64]

    def collective(self):
        axis = self.slip(1, 0, 2, None)
        kind, chips = self.pick(["all_gather", "all_reduce", "reduce_scatter"]), self.mesh[1]
        if kind == "reduce_scatter" and self.shape[-1] % chips:
            kind = "all_gather"
        dim = "" if kind == "all_reduce" else f", dim={self.dim(-1)}"
        self.add(f"x = ttnn.{kind}(x{dim}, cluster_axis={axis})")
        self.shape[-1] *= chips if kind == "all_gather" else 1
        self.shape[-1] //= chips if kind == "reduce_scatter" else 1

    def read(self):
        close = "ttnn.close_mesh_device(mesh)"
        composed = f"ttnn.to_torch(x, mesh_composer=ttnn.ConcatMeshToTensor(mesh, {self.dim(0)}))"
        read = self.pick([composed, "ttnn.to_torch(ttnn.get_device_tensors(x)[0])"])
        self.add(*self.slip((read, close), ("ttnn.to_torch(x)", close), (close, read)))
