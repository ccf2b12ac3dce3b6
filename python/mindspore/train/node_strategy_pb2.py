"""The protobuf messages of strategy and group files. They are built at import, without protoc."""

from typing import Any

from google.protobuf import descriptor_pb2, message_factory, text_format

_SCHEMA = """
name: "node_strategy.proto"
message_type {
  name: "Map"
  field { number: 1 name: "current_stage" label: LABEL_REQUIRED type: TYPE_UINT32 }
  field { number: 2 name: "parallel_strategy_item" label: LABEL_REPEATED type_name: ".Node" }
  field { number: 3 name: "parallel_layout_item" label: LABEL_REPEATED type_name: ".Parameter" }
}
message_type {
  name: "Node"
  field { number: 1 name: "node_name" label: LABEL_REQUIRED type: TYPE_STRING }
  field { number: 2 name: "parallel_strategys" label: LABEL_REQUIRED type_name: ".Strategy" }
}
message_type {
  name: "Strategy"
  field { number: 1 name: "stage" label: LABEL_REQUIRED type: TYPE_UINT32 }
  field { number: 2 name: "parallel_strategy" label: LABEL_REPEATED type_name: ".Sizes" }
}
message_type {
  name: "Parameter"
  field { number: 1 name: "param_name" label: LABEL_REQUIRED type: TYPE_STRING }
  field { number: 2 name: "parallel_layouts" label: LABEL_REQUIRED type_name: ".Layout" }
}
message_type {
  name: "Layout"
  field { number: 1 name: "dev_matrix" label: LABEL_REPEATED type_name: ".Sizes" }
  field { number: 2 name: "tensor_map" label: LABEL_REPEATED type_name: ".Axes" }
  field { number: 3 name: "param_split_shape" label: LABEL_REPEATED type_name: ".Sizes" }
  field { number: 4 name: "indices_offset" label: LABEL_REPEATED type_name: ".Sizes" }
  field { number: 5 name: "field" label: LABEL_OPTIONAL type: TYPE_INT32 }
  field { number: 6 name: "opt_weight_shard_step" label: LABEL_OPTIONAL type: TYPE_INT32 }
  field { number: 7 name: "opt_weight_shard_size" label: LABEL_OPTIONAL type: TYPE_INT32 }
}
message_type {
  name: "Groups"
  field { number: 2 name: "ckpt_restore_rank_list" label: LABEL_OPTIONAL type_name: ".Sizes" }
}
message_type {
  name: "Sizes"
  field { number: 1 name: "dim" label: LABEL_REPEATED type: TYPE_INT64 }
}
message_type {
  name: "Axes"
  field { number: 1 name: "dim" label: LABEL_REPEATED type: TYPE_INT32 }
}
"""

_CLASSES = message_factory.GetMessages(
    [text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto())]
)
ParallelStrategyMap: Any = _CLASSES["Map"]
ParallelGroupMap: Any = _CLASSES["Groups"]
ParallelLayouts: Any = _CLASSES["Layout"]
