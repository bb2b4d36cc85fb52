#pragma once

#include <QMap>
#include <QWidget>
#include <functional>
#include <vector>

#include "core/graph/model.h"

namespace graphstep {

struct Notice {
    struct Button {
        QString title;
        std::function<void()> press;
    };

    Severity severity = Severity::Note;
    QString message;
    std::vector<Button> buttons;
};

/// Strips that say what happened and offer what to do about it, without stopping the user as a message box would.
class NoticeBar : public QWidget {
public:
    explicit NoticeBar(QWidget* parent = nullptr);

    /// Replaces the notice on the same topic.
    void post(const QString& topic, const Notice& notice);
    void dismiss(const QString& topic);
    void dismissAll();
    /// Empty if there is no notice on the topic.
    [[nodiscard]] QString message(const QString& topic) const;

private:
    QMap<QString, QWidget*> strips_;
};

[[nodiscard]] QIcon severityIcon(Severity severity);

}  // namespace graphstep
