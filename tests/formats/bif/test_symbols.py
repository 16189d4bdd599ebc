import pytest

import bifconv
from tests.support import VERSIONS


@pytest.mark.parametrize(
    ("name", "part", "owner"),
    [
        ("__OpenCL_extract_kernel_kernel", "image", "extract_kernel"),
        ("__OpenCL_a_metadata_header", "header", "a_metadata"),
        ("__OpenCL_a_metadata", "metadata", "a"),
        ("__OpenCL___OpenCL_search_stub_fmetadata", "function_metadata", "__OpenCL_search_stub"),
        ("__OpenCL_k_amdil", "il", "k"),
        ("__OpenCL_k_stub", "stub", "k"),
        ("__OpenCL_2_global", "constants", "2"),
        ("__ISA_k_binary", "image", "k"),
        ("__AMDIL_k_text", "il", "k"),
        ("__AMDIL_k_compiler_options", "kernel_options", "k"),
        ("__OpenCL_&__OpenCL_add_kernel_metadata", "metadata", "add"),
        ("__ISA_&__OpenCL_x_kernel_kernel_binary", "image", "x_kernel"),
        ("__OpenCL_compile_options", "compile_options", ""),
        ("__OpenCL_compiler_options", "compile_options", ""),
        ("__BRIG__", "brig", ""),
    ],
)
def test_demangle(name, part, owner):
    assert bifconv.demangle(name)[:2] == (part, owner)


@pytest.mark.parametrize(
    "name", ["", "main", "__OpenCL_kernel", "__OpenCL__kernel", "__OpenCL_x_global"]
)
def test_other_names_mean_nothing(name):
    assert bifconv.demangle(name) is None


def test_mangle():
    assert bifconv.mangle("header", "k", version="2.1") == "__OpenCL_k_header"
    assert bifconv.mangle("header", "k", version="bif3.1") == "__AMDIL_k_header"
    assert (
        bifconv.mangle("image", "k", version="3.0", family="hsail")
        == "__ISA_&__OpenCL_k_kernel_binary"
    )
    assert bifconv.mangle("constants", 2, version="2.0") == "__OpenCL_2_global"
    with pytest.raises(bifconv.UsageError, match="nearest part is header"):
        bifconv.mangle("heder", "k", version="2.1")


@pytest.mark.parametrize("version", VERSIONS)
def test_a_function_is_not_the_kernel_of_its_name(version):
    def name(part, owner):
        return bifconv.mangle(part, owner, version=version)

    names = [name("image", "a"), name("metadata", "a_metadata"), "main"]
    groups = bifconv.classify(
        [*names, name("function_metadata", "a"), name("function_metadata", "f")]
    )
    assert groups.kernels == {"a": {"image": names[0]}, "a_metadata": {"metadata": names[1]}}
    assert (list(groups.functions), groups.other) == (["a", "f"], ["main"])
