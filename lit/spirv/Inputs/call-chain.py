"""Prints a shader of DEPTH functions, each of which calls the next CALLS times."""
import sys

depth, calls = map(int, sys.argv[1:])
print('OpCapability Shader\n%notes = OpExtInstImport "NonSemantic.Notes"')
print('OpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %f0 "main"')
print("%void = OpTypeVoid\n%function = OpTypeFunction %void")
for level in range(depth):
    print(f"%f{level} = OpFunction %void None %function\n%entry{level} = OpLabel")
    # It adds size that takes no time to translate.
    print(f"%note{level} = OpExtInst %void %notes 1" + " %void" * 2000 * (calls - 1))
    for call in range(calls if level + 1 < depth else 0):
        print(f"%call{level}_{call} = OpFunctionCall %void %f{level + 1}")
    print("OpReturn\nOpFunctionEnd")
