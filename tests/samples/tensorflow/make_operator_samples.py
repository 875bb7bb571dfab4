"""Writes the `operators_*` samples. It needs TensorFlow, which the tests do not."""

from pathlib import Path

import numpy as np
import tensorflow as tf

raw, v1, rng = tf.raw_ops, tf.compat.v1, np.random.default_rng(0)


def normal(*shape):
    return rng.standard_normal(shape, np.float32)


def write(build, any_batch=False, **feeds):
    """The graph of `build`, its outputs, and the gradient by `x` of the sum of the first."""
    shapes = {name: (None, *a.shape[1:]) if any_batch else a.shape for name, a in feeds.items()}
    with tf.Graph().as_default() as graph, v1.Session() as session:
        inputs = {name: v1.placeholder(a.dtype, shapes[name], name) for name, a in feeds.items()}
        results = enumerate(tf.nest.flatten(build(**inputs)))
        outputs = [tf.identity(value, f"out{number}") for number, value in results]
        path = Path(__file__).with_name(f"operators_{build.__name__}.pb")
        path.write_bytes(graph.as_graph_def().SerializeToString())
        wanted = {f"out/{output.name}": output for output in outputs}
        wanted["grad/x:0"] = tf.convert_to_tensor(tf.gradients(outputs[0], inputs["x"])[0])
        found = session.run(wanted, {inputs[name]: a for name, a in feeds.items()})
    given = {f"in/{name}:0": a for name, a in feeds.items()}
    np.savez_compressed(path.with_suffix(".expected.npz"), **given, **found)


def arithmetic(x, y, i, j):
    unary = """Abs Asinh Atan Ceil Cos Cosh Elu Erf Erfc Exp Expm1 Floor IsFinite IsInf IsNan Neg
        Reciprocal Rint Round Sigmoid Sign Sin Sinh Square Tan Tanh Acos Acosh Asin Atanh Log Log1p
        Rsqrt Sqrt Relu Relu6 LeakyRelu Selu Softplus Softsign""".split()
    activations = "Elu Relu Relu6 LeakyRelu Selu Softplus Softsign".split()
    both = """AddV2 Sub Mul Div FloorDiv FloorMod Maximum Minimum Mod TruncateMod TruncateDiv Equal
        NotEqual Greater GreaterEqual Less LessEqual SquaredDifference""".split()
    results = [tf.reduce_logsumexp(tf.nn.gelu(x) * y, 1)]
    for name in unary:
        results.append(getattr(raw, name)(**{"features" if name in activations else "x": 3 * x}))
    results += [getattr(raw, name)(x=a, y=b) for name in both for a, b in [(x, y), (i, j)]]
    results += [getattr(raw, f"Bitwise{name}")(x=i, y=j) for name in ["And", "Or", "Xor"]]
    gappy = tf.nn.relu(y)
    results += [raw.Atan2(y=x, x=y), abs(x) ** y, raw.DivNoNan(x=x, y=gappy), raw.Invert(x=i)]
    results += [raw.MulNoNan(x=1 / gappy, y=gappy), tf.add_n([x, y, x]), tf.cast(3 * x, tf.int32)]
    results += [raw.ClipByValue(t=x, clip_value_min=-0.5, clip_value_max=0.2)]
    results += [raw.Select(condition=x[:, 0] > 0, x=x, y=y), tf.where(x > 0, y, 2.0)]
    for fold in [tf.reduce_sum, tf.reduce_mean, tf.reduce_prod, tf.reduce_max, tf.reduce_min]:
        results += [fold(x, -1, keepdims=True), fold(i, 0), fold(x, []), fold(x)]
    results += [tf.reduce_any(i > 5, 0), tf.reduce_all(i > -5, 1), tf.argmin(x, 1, tf.int32)]
    results += [tf.argmax(x), tf.cumsum(x, 1, exclusive=True), tf.math.cumprod(x, reverse=True)]
    results += [tf.matmul(x, y, transpose_a=True), tf.matmul(x[None], y[None], adjoint_b=True)]
    results += [tf.einsum("ij,kj->ki", x, y), *tf.math.top_k(x, 2), tf.nn.log_softmax(x)]
    results += [tf.linalg.band_part(x, -1, 0), tf.linalg.band_part(x, 1, 2)]
    results += raw.SoftmaxCrossEntropyWithLogits(features=x, labels=tf.nn.softmax(y))
    results += raw.SparseSoftmaxCrossEntropyWithLogits(features=x, labels=[3, 0, 1])
    return results


def movement(x, i):
    pairs, margins = tf.stack([i, i], -1), [[1, 0], [2, 1], [0, 1]]
    return [
        tf.gather(tf.pad(x, margins, "REFLECT"), i, axis=1) ** 2,
        [tf.pad(x, margins, constant_values=3), tf.pad(x, margins, "SYMMETRIC")],
        [x[1, ::-1, None, 1:], x[..., -2], x[i[0, 0], :, 3:0:-2], x[None, ..., None], x[5:]],
        [tf.slice(x, [1, 0, 2], [-1, 2, 1]), tf.reverse(x, [0, -1]), tf.tile(x, [1, 2, 1])],
        [tf.gather(x, i, axis=2, batch_dims=1), tf.gather(x, i, batch_dims=1)],
        [tf.gather_nd(x, pairs), tf.scatter_nd(pairs, x[:, :2], [3, 3, 5])],
        tf.tensor_scatter_nd_add(x, pairs, x[:, :2]),
        tf.tensor_scatter_nd_update(x, [[2], [0]], x[:2]),
        [tf.split(x, 2, 1), tf.split(x, [1, -1, 2], -1), tf.unstack(x, axis=1)],
        [tf.concat([x, -x], -2), tf.transpose(x, [2, 0, 1]), tf.squeeze(x[:1, :, :1], 0)],
        [tf.one_hot(i - 1, 3, 5.0, -1.0, axis=1), tf.where(x > 1), tf.broadcast_to(i, [2, 3, 2])],
        [tf.reverse_sequence(x, i[:, 0] + 1, 2, 0), tf.range(i[0, 0], 9, 2), tf.fill(i[0] + 1, 7)],
        [raw.Shape(input=x), raw.Size(input=x), raw.Rank(input=x), raw.OnesLike(x=x)],
        [tf.reshape(tf.ensure_shape(x, [3, None, 5]), [-1, 6]), raw.ZerosLike(x=i)],
    ]


def convolutional(x):
    filters, (scale, shift, mean) = normal(3, 2, 4, 2), normal(3, 4)
    statistics = {"x": x, "scale": scale, "offset": shift, "mean": mean, "variance": mean**2 + 1}
    hidden = tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, filters, 2, "SAME"), normal(2)))
    results = [tf.nn.softmax(tf.nn.max_pool2d(hidden, 2, 1, "SAME")) ** 2]
    for padding in ["SAME", "VALID"]:
        results += [
            tf.nn.conv2d(x, filters, [1, 2, 3, 1], padding),
            tf.nn.conv2d(x, filters, 1, padding, dilations=2),
            tf.nn.atrous_conv2d(x, filters, 2, padding),
            tf.nn.depthwise_conv2d(x, filters, [1, 2, 2, 1], padding),
            tf.nn.conv3d(x[None], filters[None], [1, 1, 2, 1, 1], padding),
            tf.nn.conv1d(x[0], filters[0], 2, padding),
            tf.nn.avg_pool2d(x, 3, 2, padding),
            tf.nn.max_pool3d(x[None], 2, 2, padding),
        ]
        coarse = tf.nn.conv2d(x, filters, 2, padding)
        results.append(tf.nn.conv2d_transpose(coarse, filters, x.shape, 2, padding))
    results += [tf.nn.conv2d(x, filters, 1, [[0, 0], [2, 0], [1, 3], [0, 0]]), tf.nn.lrn(x, 1)]
    results += [tf.nn.depth_to_space(x, 2), tf.nn.space_to_depth(x, 2)]
    results += raw.FusedBatchNormV3(**statistics, is_training=False)[:1]
    results += raw.FusedBatchNormV3(**statistics, exponential_avg_factor=0.3)[:3]
    for rule in [{}, {"align_corners": True}, {"half_pixel_centers": True}]:
        for resize in [raw.ResizeBilinear, raw.ResizeNearestNeighbor]:
            results.append(resize(images=x[:1], size=[9, 3], **rule))
    return results


def lists(x, i):
    typed, shaped = {"element_dtype": tf.float32}, {"element_shape": [4]}

    def stack(items):
        return raw.TensorListStack(input_handle=items, **typed, **shaped)

    rows = raw.TensorListFromTensor(tensor=x, **shaped)
    longer = raw.TensorListPushBack(input_handle=rows, tensor=x[0] * x[1])
    shorter, last = raw.TensorListPopBack(input_handle=rows, **typed, **shaped)
    empty = raw.EmptyTensorList(max_num_elements=-1, **typed, **shaped)
    branches = [lambda: x + 1, lambda: x * 2, lambda: -x]
    return [
        [stack(longer), stack(shorter), last, stack(empty)],
        [stack(raw.TensorListResize(input_handle=rows, size=size)) for size in (2, 5)],
        stack(raw.TensorListScatterV2(tensor=x, indices=[4, 0, 2], num_elements=6, **shaped)),
        stack(raw.TensorListScatter(tensor=x, indices=[1, 3, 0], **shaped)),
        raw.TensorListElementShape(input_handle=rows, shape_type=tf.int64),
        raw.TensorListConcat(input_handle=rows, **typed, **shaped),
        [tf.switch_case(i + offset, branches) for offset in (-5, -1, 0, 9)],
    ]


def preprocessing(x, i):
    """What Keras's resizing, attention and loss layers use."""
    square, results = x[:, :, :, 0], [raw.L2Loss(t=tf.roll(x, [2, -1, 1], [1, -2, 1]) * x)]
    for size in [(3, 4), (9, 17), (1, 7)]:
        for corners, centres in [(False, False), (True, False), (False, True)]:
            options = {"images": x, "size": size, "align_corners": corners}
            results.append(raw.ResizeBicubic(**options, half_pixel_centers=centres))
            results += [] if centres else [raw.ResizeArea(**options)]
    for align in ["RIGHT_LEFT", "LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT"]:
        for k in [(-2, 3), (1, 4), (-3, -1), 0, 3, -1]:
            band = tf.linalg.diag_part(square, k=k, padding_value=7, align=align)
            results += [band, tf.linalg.diag(band, k=k, padding_value=-1, align=align)]
            results.append(tf.linalg.diag(band, k=k, num_rows=5, num_cols=7, align=align))
    results += [*tf.unique(tf.reshape(i, [-1])), *tf.unique(tf.round(x[0, 0, :, 0]), tf.int64)]
    results += [tf.math.unsorted_segment_sum(x, ids, 4) for ids in (i, i[:, 0])]
    results += [
        raw.BroadcastArgs(s0=tf.shape(i), s1=[4, 1, 1]),
        tf.debugging.check_numerics(x, "x"),
    ]
    return [*results, tf.math.xlogy(tf.nn.relu(x), x), tf.math.xlogy(tf.nn.relu(x), tf.sqrt(x))]


def layers(x):
    """Layers that become kernels."""

    def normalized(x):
        vectors = [normal(x.shape[-1]) for _ in range(4)]
        return v1.nn.fused_batch_norm(x, *vectors[:3], vectors[3] ** 2 + 1, is_training=False)[0]

    x = tf.nn.relu6(normalized(tf.nn.conv2d(x, normal(3, 3, 3, 10) / 4, 2, "SAME")))
    wide = tf.nn.depthwise_conv2d(x, normal(3, 2, 10, 2) / 3, [1, 1, 1, 1], "VALID")
    y = tf.nn.depthwise_conv2d(x, normal(3, 3, 10, 1) / 3, [1, 1, 1, 1], "SAME")
    y = tf.nn.leaky_relu(tf.identity(y * normal(10) + normal(1, 1, 1, 10)) + x)
    y = tf.reduce_mean(tf.nn.max_pool2d(y, 3, 2, "SAME"), [1, 2])
    y = tf.nn.bias_add(tf.matmul(y, normal(6, 10) / 3, transpose_b=True), normal(6))
    return [tf.nn.softmax(y * tf.sigmoid(y)) ** 2, wide]


def array_gradients(x):
    """TensorFlow's own gradients through version 1's arrays, as nodes of the graph."""
    rows = tf.TensorArray(tf.float32, 3, clear_after_read=False).unstack(x)
    total = rows.read(0) * rows.read(2) + rows.read(0) + tf.reduce_sum(rows.stack() ** 2, 0)
    return [total, tf.gradients(total, x)]


if __name__ == "__main__":
    whole = rng.integers(1, 9, (2, 3, 4), np.int32) * rng.choice(np.int32([-1, 1]), (2, 3, 4))
    write(arithmetic, x=normal(3, 4), y=normal(3, 4), i=whole[0], j=whole[1])
    write(movement, x=normal(3, 4, 5), i=np.int32([[2, 0], [1, 1], [0, 2]]))
    write(convolutional, x=normal(2, 6, 8, 4))
    write(lists, x=normal(3, 4), i=np.array(1, np.int32))
    v1.disable_control_flow_v2()
    write(array_gradients, x=normal(3, 4))
    write(preprocessing, x=normal(2, 5, 7, 2), i=np.int32([[3, 0, -1, 3, 1], [-1, 1, 1, 0, 3]]))
    write(layers, any_batch=True, x=normal(2, 9, 8, 3))
