/**
 * @file The text syntax of ONNX models, as `onnx.parser` reads it
 * @license Apache-2.0
 */

/// <reference types="tree-sitter-cli/dsl" />
// @ts-check

const ELEMENT_TYPES = [
  "bfloat16", "bool", "complex64", "complex128", "double", "float", "float16", "float4e2m1",
  "float6e2m3", "float6e3m2", "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
  "float8e8m0", "int2", "int4", "int8", "int16", "int32", "int64", "string", "uint2", "uint4",
  "uint8", "uint16", "uint32", "uint64", "undefined",
];
const CONTAINERS = ["map", "opaque", "optional", "seq", "sparse_tensor"];
const NUMBER = /-?(\d+\.?\d*([eE][+-]?\d+)?|[iI][nN][fF]([iI][nN][iI][tT][yY])?|[nN][aA][nN])/;

const list1 = (item) => seq(item, repeat(seq(",", item)));
const list = (item) => optional(list1(item));

export default grammar({
  name: "onnx_text",

  extras: ($) => [/\s/, $.comment],
  word: ($) => $.identifier,

  rules: {
    model: ($) => optional(seq(optional($.header), $.graph, repeat($.function))),

    header: ($) => seq("<", list1($.property), ">"),
    property: ($) =>
      seq(field("name", $.identifier), ":", field("value", choice($.number, $.string, $.entries))),
    entries: ($) => seq("[", list($.entry), "]"),
    entry: ($) => seq(field("key", $.string), ":", field("value", choice($.number, $.string))),

    graph: ($) =>
      seq(
        field("name", $._name),
        field("inputs", optional($.parameters)),
        "=>",
        field("outputs", $.parameters),
        field("values", optional($.declarations)),
        field("body", $.body),
      ),
    function: ($) =>
      seq(
        optional($.header),
        field("name", $._name),
        field("attributes", optional($.attribute_parameters)),
        field("inputs", $.parameters),
        "=>",
        field("outputs", $.parameters),
        field("values", optional($.declarations)),
        field("body", $.body),
      ),
    attribute_parameters: ($) => seq("<", list1(choice($.attribute, $._name)), ">"),
    parameters: ($) => seq("(", list($.declaration), ")"),
    declarations: ($) => seq("<", list($.declaration), ">"),
    declaration: ($) =>
      choice(
        seq(
          field("type", optional($._type)),
          field("name", $._name),
          optional(seq("=", field("data", optional($._data)))),
        ),
        // A function's parameter may be called `seq` or `float`.
        field("name", alias(choice(...ELEMENT_TYPES, ...CONTAINERS), $.identifier)),
      ),

    body: ($) => seq("{", repeat($.node), "}"),
    node: ($) =>
      seq(
        field("label", optional($.label)),
        field("outputs", optional($.names)),
        "=",
        field("operator", $.operator),
        field("attributes", optional($.attributes)),
        "(",
        field("inputs", optional($.names)),
        ")",
        field("attributes", optional($.attributes)),
      ),
    label: ($) => seq("[", optional($._name), "]"),
    // An operand that is left out leaves an empty slot: `Clip(x, , high)`.
    names: ($) => {
      const slot = seq(",", optional($._name));
      return choice(seq($._name, repeat(slot)), repeat1(slot));
    },
    operator: ($) =>
      seq(
        repeat(seq(field("domain", $._name), ".")),
        field("name", $._name),
        optional(seq(":", field("overload", $._name))),
      ),

    attributes: ($) => seq("<", list1($.attribute), ">"),
    attribute: ($) =>
      seq(
        field("name", $._name),
        optional(seq(":", field("type", alias($.identifier, $.attribute_type)))),
        "=",
        field("value", choice($._value, $.values)),
      ),
    values: ($) => seq("[", list($._value), "]"),
    _value: ($) => choice($.number, $.string, $.reference, $.tensor, $._type, $.graph),
    reference: ($) => seq("@", $._name),
    tensor: ($) =>
      seq(
        field("type", $._type),
        choice(
          field("data", $.elements),
          seq("=", field("data", optional($._data))),
          seq(field("name", $._name), optional("="), field("data", optional($._data))),
        ),
      ),
    _data: ($) => choice($.elements, $.entries),
    // `...` stands for the weights in irlint's view of a binary model.
    elements: ($) => seq("{", list(choice($.numbers, $.string, "...")), "}"),

    _type: ($) => choice($.tensor_type, $.container_type),
    tensor_type: ($) => seq($.element_type, optional($.shape)),
    element_type: (_) => choice(...ELEMENT_TYPES),
    shape: ($) => seq("[", list(choice($.number, $._name, "?")), "]"),
    container_type: ($) =>
      choice(
        seq(choice("optional", "seq", "sparse_tensor"), "(", optional($._type), ")"),
        seq("map", "(", $.element_type, ",", optional($._type), ")"),
        seq("opaque", "(", repeat(choice($._name, ".", ",")), ")"),
      ),

    _name: ($) => choice($.identifier, alias($.string, $.quoted_identifier)),
    string: (_) => /"([^"\\]|\\(.|\n))*"/,
    number: (_) => NUMBER,
    // One token for a whole run, or a model's weights would become millions of nodes.
    numbers: (_) => token(seq(NUMBER, repeat(seq(/\s*,\s*/, NUMBER)))),
    identifier: (_) => /[A-Za-z_]\w*/,
    comment: (_) => /#[^\r\n]*/,
  },
});
