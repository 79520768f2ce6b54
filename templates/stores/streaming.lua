return {
  about = "Evicted first; on AMD, non-temporal",
  cuda = "__stcs(to, value)", hip = "__builtin_nontemporal_store(value, to)", ptx = "st.global.cs",
}
