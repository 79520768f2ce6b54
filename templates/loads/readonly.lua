return {
  about = "Through the read-only cache; on AMD, from the constant address space",
  cuda = "__ldg(from)", hip = "*from", ptx = "ld.global.nc", read_only = true,
}
