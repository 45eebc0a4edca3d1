; Later patterns win, so the general ones come first.
[(identifier) (quoted_identifier)] @variable

(comment) @comment
(string) @string
[(number) (numbers)] @number
"..." @comment

[(element_type) (attribute_type)] @type.builtin
["map" "opaque" "optional" "seq" "sparse_tensor"] @type.builtin
(shape [(identifier) (quoted_identifier) "?"] @constant)

(property name: (_) @keyword)
(graph name: (_) @function)
(function name: (_) @function)
(parameters (declaration name: (_) @variable.parameter))
(label (_) @label)
(operator domain: (_) @module)
(operator name: (_) @function.call)
(attribute name: (_) @property)
(attribute_parameters [(identifier) (quoted_identifier)] @property)
(reference (_) @property)

["=" "=>" "@"] @operator
["(" ")" "[" "]" "{" "}" "<" ">"] @punctuation.bracket
["," ":" "."] @punctuation.delimiter
