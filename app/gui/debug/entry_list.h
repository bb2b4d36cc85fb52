#pragma once

#include <QWidget>
#include <string>
#include <vector>

class QLabel;
class QLineEdit;
class QTreeWidget;

namespace graphstep {

/// A list under a field that adds to it. Delete removes the selected rows.
class EntryList : public QWidget {
public:
    /// Puts text in the field for the user to finish.
    void propose(const QString& start);

protected:
    EntryList(const QStringList& columns, const QString& hint, const QString& placeholder);

    /// An Error that it throws is shown under the field.
    virtual void add(const std::string& written) = 0;
    /// `rows` descend.
    virtual void remove(const std::vector<int>& rows) = 0;

    [[nodiscard]] QTreeWidget* list() const { return list_; }

private:
    void submit();

    QTreeWidget* list_;
    QLineEdit* field_;
    QLabel* error_;
};

}  // namespace graphstep
