#include <QHeaderView>
#include <QPainter>
#include <QPointer>
#include <QTreeView>

#include "core/base/text.h"
#include "core/graph/traits.h"
#include "core/layout/labels.h"
#include "viewers/graph/diagram_style.h"
#include "viewers/graph/graph_navigator.h"
#include "viewers/graph/side_views.h"
#include "viewers/theme.h"

namespace graphstep {
namespace {

using namespace layout;

struct Entry {
    enum class Kind : std::uint8_t { Scope, Node, Body, Exit };

    Kind kind = Kind::Scope;
    int id = rootScope;  ///< A ScopeId, a NodeId or the index of a body.
    int parent = -1;
    int row = 0;
    std::vector<int> children;
};

QPixmap swatch(const QColor& color) {
    QPixmap pixmap(30, 30);
    pixmap.setDevicePixelRatio(3);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(color);
    painter.drawRoundedRect(0, 0, 10, 10, 3, 3);
    return pixmap;
}

class OutlineModel : public QAbstractItemModel {
public:
    using QAbstractItemModel::QAbstractItemModel;

    void show(const DiagramPointer& diagram, bool isBody) {
        if ((diagram ? diagram->structure : nullptr) == structure_) {
            return;
        }
        beginResetModel();
        graph_ = diagram ? diagram->graph : nullptr;
        structure_ = diagram ? diagram->structure : nullptr;
        entries_.assign(1, {});
        entryOfNode_.assign(graph_ ? graph_->nodes.size() : 0, 0);
        if (diagram) {
            fill(isBody);
        }
        endResetModel();
    }

    [[nodiscard]] const Entry& entry(const QModelIndex& index) const { return entries_[index.internalId()]; }
    [[nodiscard]] QModelIndex indexOf(const GraphSelection& selection) const {
        return selection.isNode() && selection.graph == graph_.get() ? indexOf(entryOfNode_[selection.node])
                                                                     : QModelIndex();
    }

    [[nodiscard]] QModelIndex index(int row, int column, const QModelIndex& parent) const override {
        return hasIndex(row, column, parent) ? createIndex(row, column, entry(parent).children[row]) : QModelIndex();
    }
    [[nodiscard]] QModelIndex parent(const QModelIndex& child) const override { return indexOf(entry(child).parent); }
    [[nodiscard]] int rowCount(const QModelIndex& parent) const override {
        return parent.column() > 0 ? 0 : int(entry(parent).children.size());
    }
    [[nodiscard]] int columnCount(const QModelIndex& /*parent*/) const override { return 2; }

    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid()) {
            return {};
        }
        const Entry& shown = entry(index);
        const bool isName = index.column() == 0;
        if (role == Qt::DisplayRole) {
            return toQt(shortened(isName ? title(shown) : detail(shown), 120));
        }
        if (role == Qt::ToolTipRole) {
            const std::string whole = shown.kind == Entry::Kind::Node ? graph_->nodes[shown.id].name : title(shown);
            return QString("<p style='white-space:pre'>" + toQt(shortened(whole, 200)).toHtmlEscaped());
        }
        if (role == Qt::ForegroundRole && (!isName || shown.kind >= Entry::Kind::Body)) {
            return isName ? Theme::colors().accent : Theme::colors().mutedText;
        }
        if (role == Qt::DecorationRole && isName && shown.kind == Entry::Kind::Node) {
            return swatch(Theme::colors().category(traitsOf(graph_->nodes[shown.id]).category));
        }
        return {};
    }

private:
    [[nodiscard]] QModelIndex indexOf(int id) const {
        return id > 0 ? createIndex(entries_[id].row, 0, id) : QModelIndex();
    }

    int add(Entry::Kind kind, int id, int parent) {
        const int added = int(entries_.size());
        entries_.push_back({kind, id, parent, int(entries_[parent].children.size())});
        entries_[parent].children.push_back(added);
        return added;
    }

    int entryOfScope(ScopeId scope, std::vector<int>& known) {
        if (scope != rootScope && known[scope] == 0) {
            known[scope] = add(Entry::Kind::Scope, scope, entryOfScope(structure_->scopes[scope].parent, known));
        }
        return known[scope];
    }

    void fill(bool isBody) {
        if (isBody) {
            add(Entry::Kind::Exit, 0, 0);
        }
        std::vector<int> known(structure_->scopes.size());
        for (NodeId node = 0; node < std::ssize(graph_->nodes); ++node) {
            if (structure_->roles[node] == NodeRole::Constant) {
                continue;
            }
            entryOfNode_[node] = add(Entry::Kind::Node, node, entryOfScope(structure_->scopeOf[node], known));
            for (int body = 0; body < std::ssize(graph_->nodes[node].bodies); ++body) {
                add(Entry::Kind::Body, body, entryOfNode_[node]);
            }
        }
    }

    [[nodiscard]] const Body& body(const Entry& shown) const {
        return graph_->nodes[entries_[shown.parent].id].bodies[shown.id];
    }

    [[nodiscard]] std::string title(const Entry& shown) const {
        switch (shown.kind) {
            case Entry::Kind::Scope:
                return structure_->scopes[shown.id].name;
            case Entry::Kind::Node: {
                const std::string& whole = graph_->nodes[shown.id].name;
                const std::string path = structure_->path(structure_->scopeOf[shown.id]) + "/";
                const std::size_t at = path.size() > 1 ? whole.find(path) : std::string::npos;
                return at != std::string::npos ? whole.substr(at + path.size()) : whole;
            }
            case Entry::Kind::Body:
                return body(shown).role;
            default:
                return "‹ Enclosing graph";
        }
    }

    [[nodiscard]] std::string detail(const Entry& shown) const {
        switch (shown.kind) {
            case Entry::Kind::Scope:
                return counted(structure_->scopes[shown.id].nodeCount, "node");
            case Entry::Kind::Node:
                return graph_->nodes[shown.id].op;
            case Entry::Kind::Body:
                return counted(std::ssize(body(shown).graph->nodes), "node");
            default:
                return {};
        }
    }

    std::shared_ptr<const Graph> graph_;
    std::shared_ptr<const GraphStructure> structure_;
    std::vector<Entry> entries_{1};  ///< The first is the root, as the invalid index's id is 0.
    std::vector<int> entryOfNode_;
};

class OutlineTree : public QTreeView {
public:
    explicit OutlineTree(GraphNavigator& navigator) : navigator_(&navigator), model_(new OutlineModel(this)) {
        setObjectName(QStringLiteral("graphOutline"));
        setModel(model_);
        setHeaderHidden(true);
        setUniformRowHeights(true);
        setIndentation(14);
        setFrameShape(QFrame::NoFrame);
        setTextElideMode(Qt::ElideMiddle);
        header()->setStretchLastSection(false);
        header()->setSectionResizeMode(0, QHeaderView::Stretch);
        header()->resizeSection(1, fontMetrics().horizontalAdvance(QStringLiteral("0,000 nodes")) + 10);
        connect(&navigator, &GraphNavigator::placeChanged, this, &OutlineTree::follow);
        connect(this, &QTreeView::clicked, this, &OutlineTree::open);
        connect(this, &QTreeView::activated, this, &OutlineTree::open);
        follow();
    }

protected:
    void showEvent(QShowEvent* /*event*/) override { follow(); }

    void currentChanged(const QModelIndex& current, const QModelIndex& previous) override {
        QTreeView::currentChanged(current, previous);
        if (isFollowing_ || !navigator_ || !navigator_->diagram() || !current.isValid() || !previous.isValid()) {
            return;  // With no previous row, the tree has only gained the focus; a click comes to open().
        }
        visit(model_->entry(current));
    }

private:
    void follow() {
        if (!navigator_) {
            return;
        }
        isFollowing_ = true;
        model_->show(isVisible() ? navigator_->diagram() : nullptr, navigator_->path().size() > 1);
        const GraphSelection selection = navigator_->selection();
        if (const QModelIndex index = model_->indexOf(selection); index.isValid() && selection != followed_) {
            setCurrentIndex(index);
            followed_ = selection;
        }
        isFollowing_ = false;
    }

    void visit(const Entry& entry) {
        if (entry.kind == Entry::Kind::Scope) {
            navigator_->revealScope(entry.id);
        } else if (entry.kind == Entry::Kind::Node) {
            navigator_->select(GraphSelection::ofNode(navigator_->diagram()->graph.get(), entry.id));
        }
    }

    void open(const QModelIndex& index) {
        if (!navigator_ || !navigator_->diagram() || !index.isValid()) {
            return;
        }
        const Entry& entry = model_->entry(index);
        if (entry.kind == Entry::Kind::Body) {
            navigator_->enterBody(model_->entry(index.parent()).id, entry.id);
        } else if (entry.kind == Entry::Kind::Exit) {
            navigator_->ascend();
        } else {
            visit(entry);
        }
    }

    QPointer<GraphNavigator> navigator_;
    OutlineModel* model_;
    GraphSelection followed_;
    bool isFollowing_ = false;
};

}  // namespace

QWidget* makeOutlineTree(GraphNavigator& navigator) {
    return new OutlineTree(navigator);
}

}  // namespace graphstep
