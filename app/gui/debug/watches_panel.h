#pragma once

#include <map>

#include "app/gui/debug/entry_list.h"
#include "viewers/graph/graph_selection.h"

namespace graphstep {

class Debugger;

/// The statistics of chosen tensors at the cursor; those that the last move changed are in bold.
class WatchesPanel : public EntryList {
    Q_OBJECT

public:
    explicit WatchesPanel(Debugger& debugger);

    void add(const std::string& written) override;

signals:
    void valueChosen(const graphstep::GraphSelection& value);

protected:
    void remove(const std::vector<int>& rows) override;

private:
    struct Reading;

    void refresh();
    void present(const std::vector<Reading>& readings);

    Debugger& debugger_;
    std::map<std::string, std::uint64_t> hashes_;
};

}  // namespace graphstep
