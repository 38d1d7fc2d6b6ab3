#include "view/json/probe_documents.hpp"

#include "base/json_writer.hpp"

namespace ranktop {
namespace {

void write_holders(JsonWriter& json, const Holders& holders) {
    Fact::list(holders.hosts).write(json.key("hosts"));
    json.key("ranks").string_or_null(holders.ranks.to_string());
    if (!holders.files.empty()) Fact::list(holders.files).write(json.key("files"));
}

void write_findings(JsonWriter& json, std::span<const KnownFault> findings) {
    json.key("findings").open_array();
    for (const auto& finding : findings) {
        json.open_object().key("id").string(finding.id);
        json.key("severity").string(finding.warning ? "warning" : "note");
        json.key("summary").string(finding.summary).key("remedy").string(finding.remedy);
        write_holders(json, finding.holders);
        json.close_object();
    }
    json.close_array();
}

void write_differences(JsonWriter& json, std::span<const Difference> differences) {
    json.key("differences").open_array();
    for (const auto& difference : differences) {
        json.open_object().key("key").string(difference.key).key("values").open_array();
        for (const auto& value : difference.values) {
            value.value.write(json.open_object().key("value"));
            write_holders(json, value.holders);
            json.close_object();
        }
        json.close_array().close_object();
    }
    json.close_array();
}

}  // namespace

std::string host_report_json(const HostReport& report, const Drift& drift) {
    JsonWriter json;
    report.facts.write_members(json.open_object().key("schema").value(1));
    write_findings(json, drift.findings);
    return std::move(json.close_object()).take() + "\n";
}

std::string host_reports_json(std::span<const HostReport> reports, const Drift& drift) {
    JsonWriter json;
    json.open_object().key("schema").value(1).key("hosts").open_array();
    for (const auto& report : reports) {
        json.open_object();
        if (!report.file.empty()) json.key("file").string(report.file);
        report.facts.write_members(json);
        json.close_object();
    }
    write_differences(json.close_array(), drift.differences);
    write_findings(json, drift.findings);
    return std::move(json.close_object()).take() + "\n";
}

}  // namespace ranktop
