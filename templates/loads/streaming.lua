return {
  about = "Evicted first; on AMD, non-temporal",
  cuda = "__ldcs(from)", hip = "__builtin_nontemporal_load(from)", ptx = "ld.global.cs",
}
