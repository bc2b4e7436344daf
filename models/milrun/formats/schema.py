"""The part of Core ML's protobuf schema that milrun reads.

It is declared here, in a private pool, because coremltools takes seconds to import and its generated
classes cannot safely be loaded a second time. A test holds every field to coremltools' own schema.
"""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# Each field is name:number:type, with a star if it repeats. A map is a list of its entries.
MESSAGES = {
    "Model": "description:2:ModelDescription mlProgram:502:Program",
    "ModelDescription": "input:1:*FeatureDescription functions:20:*FunctionDescription "
    "defaultFunctionName:21:string metadata:100:Metadata",
    "Metadata": "userDefined:100:*StringEntry",
    "StringEntry": "key:1:string value:2:string",
    "FunctionDescription": "name:1:string input:2:*FeatureDescription",
    "FeatureDescription": "name:1:string type:3:FeatureType",
    "FeatureType": "multiArrayType:5:ArrayFeatureType isOptional:1000:bool",
    "ArrayFeatureType": "shape:1:*int64 enumeratedShapes:21:EnumeratedShapes shapeRange:31:ShapeRange "
    "intDefaultValue:41:int32 floatDefaultValue:51:float doubleDefaultValue:61:double",
    "EnumeratedShapes": "shapes:1:*Shape",
    "Shape": "shape:1:*int64",
    "ShapeRange": "sizeRanges:1:*SizeRange",
    "SizeRange": "lowerBound:1:uint64 upperBound:2:int64",
    "Program": "functions:2:*FunctionEntry",
    "FunctionEntry": "key:1:string value:2:Function",
    "Function": "inputs:1:*NamedValueType opset:2:string block_specializations:3:*BlockEntry",
    "BlockEntry": "key:1:string value:2:Block",
    "Block": "inputs:1:*NamedValueType outputs:2:*string operations:3:*Operation",
    "Operation": "type:1:string inputs:2:*ArgumentEntry outputs:3:*NamedValueType blocks:4:*Block "
    "attributes:5:*ValueEntry",
    "ArgumentEntry": "key:1:string value:2:Argument",
    "Argument": "arguments:1:*Binding",
    "Binding": "name:1:string value:2:Value",
    "ValueEntry": "key:1:string value:2:Value",
    "NamedValueType": "name:1:string type:2:ValueType",
    "ValueType": "tensorType:1:TensorType listType:2:Unread dictionaryType:4:Unread stateType:5:Unread",
    "Unread": "",
    "TensorType": "dataType:1:int32 rank:2:int64 dimensions:3:*Dimension",
    "Dimension": "constant:1:ConstantDimension",
    "ConstantDimension": "size:1:uint64",
    "Value": "type:2:ValueType immediateValue:3:ImmediateValue blobFileValue:5:BlobFileValue",
    "BlobFileValue": "fileName:1:string offset:2:uint64",
    "ImmediateValue": "tensor:1:TensorValue list:3:ListValue",
    "ListValue": "values:1:*Value",
    "TensorValue": "floats:1:Floats ints:2:Ints bools:3:Bools strings:4:Strings longInts:5:LongInts "
    "doubles:6:Doubles bytes:7:Bytes",
    "Floats": "values:1:*float",
    "Ints": "values:1:*int32",
    "Bools": "values:1:*bool",
    "Strings": "values:1:*string",
    "LongInts": "values:1:*int64",
    "Doubles": "values:1:*double",
    "Bytes": "values:1:bytes",
}

DATA_TYPES = {
    **{1: "bool", 2: "string", 10: "fp16", 11: "fp32", 12: "fp64", 13: "bf16"},
    **{21: "int8", 22: "int16", 23: "int32", 24: "int64", 25: "int4"},
    **{31: "uint8", 32: "uint16", 33: "uint32", 34: "uint64"},
    **{35: "uint4", 36: "uint2", 37: "uint1", 38: "uint6", 39: "uint3"},
}


def _model_class() -> Any:
    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="milrun.proto", syntax="proto3")
    for message_name, fields in MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for name, number, kind in (text.split(":") for text in fields.split()):
            label = field.LABEL_REPEATED if kind.startswith("*") else field.LABEL_OPTIONAL
            added = message.field.add(name=name, number=int(number), label=label)
            if (kind := kind.removeprefix("*")) in MESSAGES:
                added.type, added.type_name = field.TYPE_MESSAGE, f".{kind}"
            else:
                added.type = getattr(field, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))


ModelMessage = _model_class()
