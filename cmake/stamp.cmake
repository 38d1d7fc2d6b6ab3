# Run as a script. Writes to OUTPUT the stamp by which a viewer knows an agent that was built from its own source,
# for whichever processor: VERSION, and a digest of the files that LIST names below SOURCE.
file(STRINGS ${LIST} files)
foreach(file IN LISTS files)
    file(SHA256 ${SOURCE}/${file} digest)
    string(APPEND digests ${digest})
endforeach()
string(SHA256 digest "${digests}")
string(SUBSTRING ${digest} 0 12 digest)
file(WRITE ${OUTPUT} "extern \"C\" const char ranktop_agent_stamp[] = \"@(#)ranktop-agent ${VERSION}+${digest}\";\n")
